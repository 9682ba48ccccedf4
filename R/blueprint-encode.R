# Turns R columns into the engine's columns. Each is a list of `name`, `values` (plain numbers or
# logicals), `dtype`, the `shape` of one row, and the `group` whose block it shares. A column that
# holds codes also has its `levels` or its `dictionary`.

column_groups <- c(features = 0L, labels = 1L, weights = 2L)

new_column <- function(name, values, dtype, group, ...) {
  list(
    name = name, values = values, dtype = dtype, shape = dim(values)[-1],
    group = column_groups[[group]], ...
  )
}

# `known` is what the model first saw of this column: NULL if nothing, else a list with its
# `levels`, which are NULL if it held numbers. `dtype` may be NULL for the column's own.
encode_column <- function(x, name, known, dtype = NULL, group = "features") {
  if (!is.null(known)) check_same_kind(x, name, known)
  x <- in_time_unit(x, name, known$time_unit)
  is_text <- holds_text(x) || isTRUE(known$is_text)
  if (is_text && is.null(known$levels) && is.null(dtype)) return(view_words(x, name, "string"))
  if (is.factor(x) || !is.null(known$levels)) {
    levels <- known$levels %||% levels(x)
    return(new_column(name, level_codes(x, levels), dtype %||% "int32", group, levels = levels))
  }
  x <- as_numbers(x, name, pads = is.null(dtype))
  # A bool can't be missing.
  own_dtype <- if (is.logical(x) && anyNA(x)) "float32" else default_dtype(x)
  is_plain <- own_dtype != "bool" || !is.null(dtype)
  new_column(name, x, dtype %||% own_dtype, group, is_plain = is_plain)
}

# Positions from 0, matched by label; NA for a missing or unknown one.
level_codes <- function(x, levels) {
  codes <- if (is.factor(x)) match(levels(x), levels)[x] else match(x, levels)
  `dim<-`(codes - 1L, dim(x))
}

# The rows of a list must be equally long, or empty and so missing, unless it `pads` them: integers
# with -1, doubles with 0.
as_numbers <- function(x, name, pads = FALSE) {
  if (inherits(x, c("Date", "POSIXt", "difftime"))) return(as.double(x))
  if (inherits(x, "integer64")) {
    check_bit64(name)
    return(`dim<-`(as.double(x), dim(x)))
  }
  if (is.list(x)) {
    if (!pads && !is.data.frame(x)) check_equal_rows(x, name)
    spread <- spread_column(x, name)
    values <- as_numbers(spread$values, name)
    return(spread$arrange(values, if (!pads) NA else if (is.double(values)) 0 else -1L))
  }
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

check_bit64 <- function(name) {
  if (!isNamespaceLoaded("bit64")) abort_data("Load the bit64 package to read {.var {name}}.")
}

describe_contents <- function(x) {
  if (is.factor(x)) return("a factor")
  if (is.character(x)) "strings" else paste(typeof(x), "values")
}

missing_rows <- function(column) {
  .Call(cpp_missing_rows, column$values, NROW(column$values), column$dtype)
}

abort_incomplete <- function(column, rows) {
  what <- if (is.null(column$levels)) "missing or infinite" else "missing or unseen"
  # Of a stream, only a few rows are at hand.
  how_many <- if (is.null(the$name_row)) " in {length(rows)} row{?s}, first" else ", first"
  abort_data(c(
    paste0(
      "Column {.var {column$name}} has ", what, " values", how_many, " in {name_row(rows[[1]])}."
    ),
    i = if (isTRUE(column$view$can_have_default) && isTRUE(column$is_plain)) {
      "Drop those rows, or give {.fn column_numeric} a {.arg default_value}."
    } else {
      "Drop those rows."
    }
  ))
}

# The row of the first element for which `is_bad` is TRUE, or NA.
first_bad_row <- function(is_bad) (which(is_bad)[1] - 1) %% NROW(is_bad) + 1

check_whole <- function(column, dtype) {
  if (dtype %in% float_dtypes) return(invisible())
  row <- .Call(cpp_first_row_outside, column$values, -Inf, Inf, TRUE)
  if (!is.na(row)) {
    abort_data("Column {.var {column$name}} is declared {dtype}, but {name_row(row)} is not whole.")
  }
}
