# A formula's interactions. Each is a term whose value is the matrix that model.matrix() would give
# with treatment contrasts. What it `learned` has its `parts`: for each, the `columns` that it reads
# and what it `learned` as a term; any `levels` or `centers`; whether it `is_full` and has a column
# for every level; and whether it `is_alone`, with no term of its own that would warn of unknown
# levels.

interaction_parts <- function(code) {
  if (is_call(code, ":", n = 2)) c(interaction_parts(code[[2]]), code[[3]]) else list(code)
}

part_label <- function(code) as_utf8(if (is.symbol(code)) as.character(code) else deparse1(code))

new_interaction <- function(code, margins, data, env, feature_names) {
  term <- new_term(code, data, env)
  term$learned <- list(parts = Map(function(code, is_full) {
    own <- new_term(code, data, env)
    if (is.call(code)) own <- fix_term(own, compute_term(own, part_label(code), data))
    is_alone <- !part_label(code) %in% feature_names
    list(columns = own$columns, learned = own$learned, is_full = is_full, is_alone = is_alone)
  }, interaction_parts(code), margins))
  with_part_levels(term, data)
}

# Returns the plain values of each part, by its text.
part_values <- function(term, data) {
  codes <- interaction_parts(term$code)
  names(codes) <- vapply(codes, part_label, "")
  as_plain_columns(Map(function(code, name, part) {
    if (is.call(code)) code[names(part$learned$arguments)] <- part$learned$arguments
    own <- list(
      code = code, environment = term$environment, columns = part$columns, learned = part$learned
    )
    compute_term(own, name, data)
  }, codes, names(codes), term$learned$parts))
}

# Returns a term with the levels and the means that its parts have in `data`, if it is an
# interaction.
with_part_levels <- function(term, data) {
  if (is.null(term$learned$parts)) return(term)
  values <- part_values(term, data)
  term$learned$parts <- Map(function(part, x, name) {
    if (is.logical(x)) x <- factor(x, c(FALSE, TRUE))
    levels <- if (is.factor(x) || is.character(x)) levels(droplevels(as_labels(without_codes(x))))
    centers <- if (is.null(levels) && !part$is_alone) {
      apply(part_numbers(x, name), 2, function(lane) moments(lane[is.finite(lane)])[[2]])
    }
    replace(part, c("levels", "centers"), list(levels, centers))
  }, term$learned$parts, values, names(values))
  term
}

compute_interaction <- function(term, name, data) {
  values <- part_values(term, data)
  parts <- term$learned$parts
  widths <- mapply(
    function(part, x) if (is.null(part$levels)) NCOL(x) else length(part$levels), parts, values
  )
  if (prod(widths) > 1e5 || prod(widths) * NROW(values[[1]]) > 5e8) {
    abort_as("resource_exhausted", c(
      "{.code {name}} would have {format_count(prod(widths))} columns, which is too many.",
      i = "For factors with many levels, use {.fn interaction} or {.fn column_crossed}."
    ))
  }
  product <- Reduce(function(a, b) {
    first <- rep(seq_len(ncol(a)), ncol(b))
    second <- rep(seq_len(ncol(b)), each = ncol(a))
    names <- paste0(colnames(a)[first], ":", colnames(b)[second])
    a <- a[, first, drop = FALSE]
    b <- b[, second, drop = FALSE]
    products <- a * b
    if (anyNA(products)) products[which(a == 0 | b == 0)] <- 0
    `colnames<-`(products, names)
  }, Map(part_matrix, parts, values, names(values)))
  if (identical(colnames(product), name)) as.vector(product) else product
}

part_numbers <- function(x, name) {
  x <- as_numbers(x, name)
  matrix(as.double(x), NROW(x), NCOL(x))
}

# A row whose category is missing or unknown has 0 in every column. A missing number takes the mean
# if the part has a term of its own, which then refuses the row or marks it.
part_matrix <- function(part, x, name) {
  levels <- part$levels
  if (is.null(levels)) {
    check_same_kind(x, name, list())
    x <- part_numbers(x, name)
    absent <- if (!is.null(part$centers)) which(!is.finite(x))
    x[absent] <- as.double(part$centers)[(absent - 1) %/% nrow(x) + 1]
    return(`colnames<-`(x, if (ncol(x) == 1) name else paste0(name, "[", seq_len(ncol(x)), "]")))
  }
  codes <- level_codes(if (is.logical(x)) as.character(x) else x, levels) + 1L
  unknown <- which(is.na(codes) & !is.na(x))
  if (part$is_alone && length(unknown) > 0) {
    example <- as.character(x[unknown[[1]]])
    warn_of_surprises(list(new_surprise(list(name = name), "unknown", length(unknown), example)))
  }
  kept <- if (part$is_full || length(levels) == 1) seq_along(levels) else seq_along(levels)[-1]
  indicators <- outer(replace(codes, is.na(codes), 0L), kept, `==`) + 0
  `colnames<-`(indicators, paste0(name, "=", levels[kept]))
}

# Returns the values of every categorical part of an input's interactions.
interaction_labels <- function(input) {
  terms <- input$terms[intersect(names(input$terms), names(input$features))]
  labels <- lapply(unname(terms), function(term) {
    has_levels <- vapply(term$learned$parts, function(part) !is.null(part$levels), NA)
    if (any(has_levels)) part_values(term, input$variables)[has_levels]
  })
  as.list(unlist(labels, recursive = FALSE))
}
