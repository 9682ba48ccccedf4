# Turns R columns into the engine's columns. Each is a list of `name`, `values` (plain numbers,
# logicals or raw bytes), `dtype`, the `shape` of one row, and the `group` whose block it shares. A
# column that holds codes also has its `levels` or its `dictionary`.

column_groups <- c(features = 0L, labels = 1L, weights = 2L)

new_column <- function(name, values, dtype, group, ...) {
  list(
    name = name, values = values, dtype = dtype, shape = row_shape(values),
    group = column_groups[[group]], ...
  )
}

# `known` is what the model first saw of this column: NULL if nothing, else a list with its
# `levels`, which are NULL if it held numbers. `dtype` may be NULL for the column's own.
encode_column <- function(x, name, known, dtype = NULL, group = "features", respells = FALSE) {
  if (is_codes(x) && !knows_labels(known)) x <- codes_as_numbers(x, name)
  if (!is.null(known)) check_same_kind(x, name, known)
  is_text <- holds_text(x) || isTRUE(known$is_text)
  if (is_text && is.null(known$levels) && is.null(dtype)) {
    return(view_words(x, name, "string", respells = respells))
  }
  if (is.factor(x) || !is.null(known$levels)) {
    levels <- known$levels %||% levels(x)
    codes <- level_codes(x, levels, known$index)
    return(new_column(name, codes, dtype %||% "int32", group, levels = levels))
  }
  encode_number_column(x, name, known, dtype, group)
}

encode_number_column <- function(x, name, known, dtype, group) {
  if (isTRUE(known$is_int64) && is.null(dtype)) {
    if (!inherits(x, "integer64")) x <- as_numbers(x, name)
    column <- new_column(name, x, "int64", group)
    check_whole(column, "int64")
    return(column)
  }
  # The engine converts a feature's bytes batch by batch.
  if (!is.raw(x) || group != "features") x <- as_numbers(x, name, pads = is.null(dtype))
  # A bool can't be missing.
  own_dtype <- if (is.logical(x) && anyNA(x)) "float32" else default_dtype(x)
  is_plain <- own_dtype != "bool" || !is.null(dtype)
  new_column(name, x, dtype %||% own_dtype, group, is_plain = is_plain)
}

# Returns positions from 0, matched by label, and NA for a missing or unknown one. An `index` of the
# levels saves going through them.
level_codes <- function(x, levels, index = NULL) {
  distinct <- distinct_values(x)
  words <- as_utf8(as.character(distinct$words))
  places <- if (is.null(index)) {
    match(words, as_utf8(levels))
  } else {
    replace(.Call(cpp_match_words, words, index), is.na(words), NA)
  }
  is_open <- is.na(places) & !is.na(words)
  if (any(is_open) && (is.null(index) || any(grepl("^-?[0-9]", words[is_open])))) {
    places[is_open] <- match_labels(category_text(distinct$words[is_open]), category_text(levels))
  }
  `dim<-`(places[distinct$codes] - 1L, dim(x))
}

# Returns the distinct `words` of a vector, and each value's position among them as its `codes`.
distinct_values <- function(x) {
  if (is.factor(x)) return(list(words = levels(x), codes = as.integer(x)))
  if (is.object(x)) x <- as.character(x)
  words <- unique(x[!is.na(x)])
  list(words = words, codes = match(x, words))
}

# The rows of a list must be equally long, or empty and so missing, unless it `pads` them: integers
# with -1, doubles with 0.
as_numbers <- function(x, name, pads = FALSE) {
  x <- codes_as_numbers(x, name)
  if (is.raw(x)) return(`storage.mode<-`(x, "double"))
  if (inherits(x, c("Date", "POSIXt", "difftime"))) return(as.double(x))
  # These numbers are about to become floats, so bit64's warning of lost digits says nothing new.
  if (inherits(x, "integer64")) return(`dim<-`(suppressWarnings(as.double(x)), dim(x)))
  if (is.list(x)) {
    if (!pads && !is.data.frame(x)) check_equal_rows(x, name)
    spread <- spread_column(x, name, may_be_ragged = pads)
    values <- as_numbers(spread$values, name)
    return(spread$arrange(values, if (!pads) NA else if (is.double(values)) 0 else -1L))
  }
  if (is_sparse(x)) abort_data("A model function can't read a sparse matrix. Name its columns.")
  if (is.atomic(x) && length(x) == 0) return(`dim<-`(numeric(), dim(x)))
  if (!is.numeric(x) && !is.logical(x)) {
    abort_data("Column {.var {name}} must hold numbers, not {describe_contents(x)}.")
  }
  x
}

check_equal_rows <- function(x, name) {
  counts <- lengths(x, use.names = FALSE)
  usual <- which.max(tabulate(counts))
  row <- which(counts != usual & counts > 0)[1]
  if (is.na(row)) return(invisible())
  abort_data("Column {.var {name}} has {counts[[row]]} value{?s} in {name_row(row)}, but {usual} in
              {name_row(match(usual, counts))}.")
}

describe_contents <- function(x) {
  if (is.factor(x)) return("a factor")
  if (is.character(x)) "strings" else paste(typeof(x), "values")
}

# The row of the first element for which `is_bad` is TRUE, or NA.
first_bad_row <- function(is_bad) (which(is_bad)[1] - 1) %% NROW(is_bad) + 1
