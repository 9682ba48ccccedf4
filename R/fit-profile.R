# What fit() needs to know of its data. A column's profile is either a `tally` of its words and
# whether it `is_list`, or the `lanes` of its numbers, the `shape` of a row and whether it
# `is_complete`. That of a sparse matrix has its `scales`. Profiles of pieces add up, so that a
# stream gets the same as a table.

# Returns the number of `rows`, the profiles of the `features` if the model has yet to get columns,
# that of the `response` if it is to be standardised, and that of any `weights`.
profile_input <- function(input, model) {
  keys <- if (identical(model$keys, character())) names(input$features)
  keys <- as.character(setdiff(keys, c(model$weight_column$key, model$offsets)))
  weight_key <- model$weight_column$key
  is_category <- as.logical(Map(function(x, key) {
    holds_labels(x) || holds_id_sets(x, key)
  }, input$features[keys], keys))
  profiles <- list(features = vector("list", length(keys)))
  add <- function(piece) {
    profiles$features <<- Map(
      add_to_profile, profiles$features, piece$features[keys], keys, is_category
    )
    column <- response_column(piece)
    labels <- labels_to_profile(model$response, column, offsets_in(piece, model$offsets))
    if (!is.null(labels)) {
      profiles$response <<- add_to_profile(profiles$response, labels, column$name, FALSE)
    }
    for (key in weight_key) {
      check_not_factor(piece$features[[key]], key)
      profiles$weights <<- add_to_profile(profiles$weights, piece$features[[key]], key, FALSE)
    }
  }
  if (is_stream(input)) scan_stream(input, "choose columns and scales", add) else add(input)
  profiles$rows <- count_rows(input)
  names(profiles$features) <- keys
  profiles$features <- without_idle_parts(profiles$features, input$calendar)
  profiles$features <- lapply(profiles$features, c, list(rows = profiles$rows))
  profiles
}

# Whole numbers in rows of unequal length are ids. An empty row is only a missing value.
holds_id_sets <- function(x, key) {
  if (!is_list_column(x) || length(setdiff(lengths(x), 0)) == 1) return(FALSE)
  values <- as_numbers(spread_column(x, key, may_be_ragged = TRUE)$values, key)
  all(values == trunc(values), na.rm = TRUE)
}

add_to_profile <- function(profile, x, name, is_category) {
  if (is_category) {
    tally <- add_to_tally(profile$tally, view_words(x, name, "any", respells = TRUE))
    is_list <- is.list(x) || NCOL(x) > 1
    return(list(tally = tally, is_list = is_list, levels = profile$levels %||% levels(x)))
  }
  if (is_sparse(x)) return(list(scales = sparse_scales(x)))
  if (is_list_column(x) && !is.null(profile)) attr(x, "width") <- profile$shape
  if (!is.raw(x)) x <- as_numbers(x, name)
  shape <- as.integer(dim(x)[-1] %||% 1)
  if (length(shape) > 1) x <- aperm(x, c(1, length(dim(x)):2))
  lanes <- if (prod(shape) == 1) list(x) else asplit(matrix(x, NROW(x)), 2)
  lanes <- Map(add_to_lane, profile$lanes %||% list(NULL), lanes)
  list(shape = shape, lanes = lanes, is_complete = all(vapply(lanes, `[[`, NA, "is_complete")))
}
