# The ways in which categorical feature columns see an R column. Each view is an engine column, as
# in R/blueprint-encode.R. A list column becomes a matrix, padded to its longest row.

# Returns a column's `values` as one vector, the `row_of()` each, and how to `arrange()` codes for
# them.
spread_column <- function(x, name, may_be_ragged = FALSE) {
  if (is.data.frame(x)) x <- as.matrix(x)
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  if (!is.list(x)) {
    return(list(
      values = x, row_of = function(i) (i - 1) %% NROW(x) + 1,
      arrange = function(codes, padding) `dim<-`(codes, dim(x))
    ))
  }
  counts <- lengths(x, use.names = FALSE)
  rows <- rep(seq_along(counts), counts)
  # A stream's windows are all padded alike.
  width <- max(counts, attr(x, "width"), 1)
  cells <- as.double(width) * length(x)
  stays_flat <- may_be_ragged && cells > max(1e6, 4 * length(rows))
  if (!stays_flat && cells > max_padded_cells) {
    abort_as("resource_exhausted", c(
      "Column {.var {name}} has {format_count(width)} values in {name_row(which.max(counts))}.",
      i = "A list column can hold {format_count(max_padded_cells)} values, padded to that row."
    ))
  }
  list(
    values = join_cells(x, name), row_of = function(i) rows[i],
    arrange = function(codes, padding) {
      if (stays_flat) return(as_ragged(codes, counts, width, padding))
      replace(matrix(padding, length(x), width), cbind(rows, sequence(counts)), codes)
    }
  )
}

max_padded_cells <- 1e9

# A matrix that would be mostly padding stays a vector, which the engine pads batch by batch.
as_ragged <- function(values, counts, width, padding) {
  structure(
    values, ends = cumsum(counts), width = as.integer(width), padding = padding,
    class = "tenterhook_ragged"
  )
}

is_ragged <- function(values) inherits(values, "tenterhook_ragged")

row_shape <- function(values) if (is_ragged(values)) attr(values, "width") else dim(values)[-1]

# Returns the rows that hold some `positions` of an encoded column's values.
rows_at <- function(values, positions) {
  if (!is_ragged(values)) return((positions - 1) %% NROW(values) + 1)
  findInterval(positions - 1, attr(values, "ends")) + 1
}

join_cells <- function(cells, name) {
  nested <- which(vapply(cells, function(cell) !is.null(cell) && !is.atomic(cell), NA))
  if (length(nested) > 0) {
    abort_data("Column {.var {name}} is not a plain vector in {name_row(nested[[1]])}.")
  }
  is_classed <- vapply(cells, is.object, NA)
  if (any(is_classed) && all(vapply(cells[is_classed], inherits, NA, "integer64"))) {
    return(do.call(c, unname(c(cells[is_classed][1], cells)))[-seq_along(cells[is_classed][[1]])])
  }
  cells[is_classed] <- lapply(cells[is_classed], function(cell) {
    cell <- as_plain_column(cell, name)
    if (is.object(cell)) as.character(cell) else cell
  })
  unlist(cells, use.names = FALSE) %||% logical()
}

# The values as words. `type` is "string", "integer", or "any" for the column's own. Unless they are
# `raw`, the integer -1 is the empty word, which stands for no value. Text keeps its spelling unless
# it `respells`.
view_words <- function(x, name, type, raw = FALSE, respells = FALSE) {
  spread <- spread_column(x, name, may_be_ragged = TRUE)
  values <- spread$values
  is_number <- is.numeric(values) && !all(is.na(values))
  if (is_number && type == "string") {
    abort_data(c(
      "Column {.var {name}} holds numbers, but its feature column expects strings.",
      i = "Give the feature column {.code dtype = tf$int64}."
    ))
  }
  distinct <- distinct_values(values)
  words <- distinct$words
  codes <- distinct$codes
  if (anyNA(words)) codes[is.na(words[codes])] <- NA

  holds_integers <- is_number || type == "integer"
  words <- if (holds_integers) integer_text(words) else as_utf8(as.character(words))
  if (respells) words <- respell(words)
  bad <- if (anyNA(words)) which(!is.na(codes) & is.na(words[codes]))
  if (length(bad) > 0) abort_not_whole(values[[bad[[1]]]], name, spread$row_of(bad[[1]]))
  words[is.na(words) | (holds_integers & !raw & words == "-1")] <- ""
  codes <- spread$arrange(replace(codes, is.na(codes), 0L) - 1L, -2L)
  new_column(
    name, codes, "string", "features", dictionary = as.character(words),
    holds_integers = holds_integers
  )
}

# As view_words(), for a model that would take values of another kind for unseen words.
view_known_words <- function(x, name, type, known, respells) {
  if (is.null(known) || type == "integer") return(view_words(x, name, type))
  if (!knows_labels(known)) {
    return(view_words(x, name, if (type == "any" && holds_labels(x)) "integer" else type))
  }
  view <- view_words(x, name, type, respells = respells)
  if (holds_labels(x) || isTRUE(known$spells_numbers)) return(view)
  codes <- level_codes(view$dictionary, as.character(known$levels), known$index)
  if (anyNA(codes)) check_same_kind(x, name, known)
  view
}

abort_not_whole <- function(value, name, row) {
  if (is.factor(value)) value <- as.character(value)
  abort_data(
    "Column {.var {name}} must hold whole numbers, but {name_row(row)} has {.val {value}}."
  )
}

# A key that a cross takes as it is: a factor's code, a whole number, or text.
view_raw <- function(x, name, known, respells) {
  if (!is.null(known)) check_same_kind(x, name, known)
  levels <- known$levels %||% if (!isTRUE(known$is_text)) levels(x)
  if (!is.null(levels)) {
    codes <- level_codes(x, levels, known$index)
    return(new_column(name, codes, "int32", "features", levels = levels))
  }
  type <- if (is.logical(x) && !isTRUE(known$is_text)) "integer" else "any"
  view_words(x, name, type, raw = TRUE, respells = respells)
}

# The values as the ids of an identity column.
view_identity <- function(x, name, known, view) {
  if (is_sparse(x)) return(new_column(name, sparse_rows(x)$ids, "int32", "features"))
  if (!is.null(known) && !isTRUE(known$is_text)) check_same_kind(x, name, known)
  levels <- known$levels %||% levels(x)
  if (!is.null(levels)) x <- level_codes(x, levels, known$index)
  spread <- spread_column(x, name, may_be_ragged = TRUE)
  ids <- as_numbers(spread$values, name)
  bad <- which(ids != trunc(ids))
  if (length(bad) > 0) abort_not_whole(ids[[bad[[1]]]], name, spread$row_of(bad[[1]]))
  outside <- which(ids < -1 | ids >= view$num_buckets)
  if (length(outside) > 0 && !view$has_default) {
    abort_data(c(
      "Column {.var {name}} has the id {format_count(ids[[outside[[1]]]])} in
       {name_row(spread$row_of(outside[[1]]))}.",
      i = "Its ids go from 0 to {format_count(view$num_buckets - 1)}. Raise {.arg num_buckets}, or
           give a {.arg default_value}."
    ))
  }
  codes <- spread$arrange(as.integer(replace(ids, outside, -2)), -1L)
  new_column(name, codes, "int32", "features", levels = levels)
}

# `partner` is a named list of the column of categories that the weights belong to, or is empty.
# A sparse matrix is its own partner, and each of its columns has a `scale`.
view_weights <- function(x, name, partner, scale) {
  if (is_sparse(x)) return(new_column(name, sparse_rows(x, scale)$values, "float32", "features"))
  check_not_factor(x, name)
  # Once both are padded, a row with too few weights would look like one with weights of 0.
  counts <- if (is.list(x) && length(partner) > 0 && is.list(partner[[1]])) lengths(partner[[1]])
  row <- which(counts != lengths(x))[1]
  if (!is.na(row)) {
    abort_data("In {name_row(row)}, {.var {names(partner)}} has {counts[[row]]} value{?s}, but
                {.var {name}} has {length(x[[row]])}.")
  }
  spread <- spread_column(x, name, may_be_ragged = TRUE)
  values <- spread$arrange(as.double(as_numbers(spread$values, name)), 0)
  new_column(name, values, "float32", "features")
}

view_case_weights <- function(x, name, dtype) {
  check_not_factor(x, name)
  column <- encode_column(x, name, NULL, dtype, "weights")
  row <- .Call(cpp_first_row_outside, column$values, 0, Inf, FALSE)
  if (!is.na(row)) abort_data("The weight {.var {name}} is negative in {name_row(row)}.")
  column
}

check_not_factor <- function(x, name) {
  if (is.factor(x)) abort_data("Weights must be numbers, but {.var {name}} is a factor.")
}
