# Turns R columns into what the engine reads: a list of `name`, `values` (plain numbers or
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

# Encodes a feature, and keeps the means to `encode` other values of it in the same way.
encode_feature <- function(x, name, known, dtype = NULL) {
  encode <- feature_encoder(name, known, dtype)
  c(encode(x), encode = encode)
}

feature_encoder <- function(name, known, dtype) {
  list(name, known, dtype)
  function(x) encode_column(x, name, known, dtype)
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

# The input's response as one column, with its name.
response_column <- function(input) {
  response <- input$response
  if (length(response) == 0) {
    abort_argument("Training and evaluation need a {.arg response} in {.fn input_fn}.")
  }
  if (length(response) == 1) return(list(name = names(response), values = response[[1]]))
  list(
    name = toString(names(response)),
    values = do.call(cbind, Map(as_numbers, response, names(response)))
  )
}

# A character response learns its vocabulary, in an order that does not depend on the locale.
learn_levels <- function(x) {
  if (!is.character(x)) return(x)
  `dim<-`(factor(x, levels = sort(unique(enc2utf8(as.vector(x))), method = "radix")), dim(x))
}

# Labels as they come: numbers, or the codes of a factor or of strings.
encode_response <- function(response, known, dtype = NULL) {
  values <- if (is.null(known$levels)) learn_levels(response$values) else response$values
  column <- encode_column(values, response$name, known, dtype, "labels")
  unknown <- if (!is.null(column$levels)) which(is.na(column$values) & !is.na(values))
  if (length(unknown) > 0) {
    abort_data(c(
      "The response {.var {response$name}} has the unknown label
       {.val {as.character(values[[unknown[[1]]]])}} in {name_row(unknown[[1]])}.",
      i = "The model's labels are {.val {column$levels}}."
    ))
  }
  column
}

missing_rows <- function(column) cpp_missing_rows(column$values, NROW(column$values), column$dtype)

check_complete <- function(column, can_have_default) {
  rows <- missing_rows(column)
  if (length(rows) == 0) return(invisible())
  what <- if (is.null(column$levels)) "missing or infinite" else "missing or unseen"
  # Of a stream, only a few rows are at hand.
  how_many <- if (is.null(the$name_row)) " in {length(rows)} row{?s}, first" else ", first"
  abort_data(c(
    paste0(
      "Column {.var {column$name}} has ", what, " values", how_many, " in {name_row(rows[[1]])}."
    ),
    i = if (can_have_default) {
      "Drop those rows, or give {.fn column_numeric} a {.arg default_value}."
    } else {
      "Drop those rows."
    }
  ))
}

# The row of the first element for which `is_bad` is TRUE, or NA.
first_bad_row <- function(is_bad) (which(is_bad)[1] - 1) %% NROW(is_bad) + 1
