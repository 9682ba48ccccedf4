# The `monotone` and `interactions` arguments of boosted trees. Each names a feature column, or a
# feature of the input, which stands for every column that reads it.

check_constraints <- function(model) {
  monotone <- model$settings$monotone
  is_valid <- are_numbers(monotone) && all(monotone %in% -1:1) &&
    (length(monotone) == 0 || rlang::is_dictionaryish(monotone))
  what <- "a vector of 1, -1 or 0 for some features by name"
  check_that(monotone, is_valid, what, "monotone", allow_null = TRUE)
  groups <- model$settings$interactions
  is_valid <- is.list(groups) && all(vapply(groups, function(x) is.character(x) && !anyNA(x), NA))
  check_that(groups, is_valid, "a list of character vectors", "interactions", allow_null = TRUE)
  if (length(model$columns) > 0) with_constraints(model, model$columns)
}

# Returns the places of the `columns` that each of the `names` stands for.
places_of_features <- function(names, columns, arg) {
  own <- lapply(columns, function(column) {
    c(column$name, column_keys_of(leaf_columns(list(column))))
  })
  owners <- rep(seq_along(own), lengths(own))
  known <- as_utf8(unlist(own, use.names = FALSE))
  unknown <- names[!as_utf8(names) %in% known]
  if (length(unknown) > 0) {
    abort_argument(c(
      "{.arg {arg}} names {.var {unknown}}, which {?is/are} not among the model's features.",
      i = if (sparse_key %in% known) "Name such a column of a sparse matrix in the formula too."
    ))
  }
  lapply(as_utf8(names), function(name) unique(owners[known == name]))
}

# Returns the model as the engine reads it. `declared` are its columns before they were resolved.
with_constraints <- function(model, declared) {
  monotone <- model$settings$monotone
  directions <- numeric(length(declared))
  places <- if (length(monotone) > 0) places_of_features(names(monotone), declared, "monotone")
  for (i in which(monotone != 0)) {
    for (column in declared[places[[i]]]) check_can_be_monotone(column, names(monotone)[[i]])
    if (any(directions[places[[i]]] == -monotone[[i]])) {
      abort_argument("{.arg monotone} gives {.var {names(monotone)[[i]]}} both directions.")
    }
    directions[places[[i]]] <- monotone[[i]]
  }
  groups <- model$settings$interactions
  if (!is.null(groups)) {
    groups <- lapply(unname(groups), function(names) {
      sort(unique(as.double(unlist(places_of_features(names, declared, "interactions"))))) - 1
    })
    model$settings["groups"] <- list(groups)
  }
  # The trees remember this text, so that none can be taken for having kept other constraints.
  of_groups <- if (!is.null(groups)) {
    members <- vapply(groups, function(group) toString(as.integer(group)), "")
    paste0(" in ", paste(sort(members, method = "radix"), collapse = "; "))
  }
  for (i in which(directions != 0 | !is.null(groups))) {
    model$columns[[i]]$direction <- directions[[i]]
    model$columns[[i]]$constraints <- paste0(" towards ", directions[[i]], of_groups)
  }
  model
}

check_can_be_monotone <- function(column, name) {
  numbers <- if (column$kind == "bucketized") column$column else column
  if (numbers$kind != "numeric") {
    abort_argument(c(
      "{.arg monotone} names {.var {name}}, which the model takes as categories.",
      i = "Give it as numbers."
    ))
  }
  if (!is.null(numbers$normalizer_fn)) {
    abort_argument(c(
      "{.arg monotone} names {.var {name}}, whose {.arg normalizer_fn} could change its order.",
      i = "Trees need no normalizer."
    ))
  }
}

# Through another term of the formula, a feature could move the prediction either way.
check_monotone_terms <- function(model, terms) {
  monotone <- model$settings$monotone
  for (key in intersect(model$keys, names(terms))) {
    read <- setdiff(intersect(names(monotone)[monotone != 0], terms[[key]]$columns), key)
    if (length(read) == 0) next
    abort_argument(c(
      "{.arg monotone} can't hold for {.var {read}}, which {.code {key}} reads too.",
      i = "Take that term out of the formula."
    ))
  }
}
