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
  if (is.character(x) && is.null(known$levels) && is.null(dtype)) return(encode_strings(x, name))
  if (is.factor(x) || !is.null(known$levels)) {
    levels <- known$levels %||% levels(x)
    return(new_column(name, level_codes(x, levels), dtype %||% "int32", group, levels = levels))
  }
  x <- as_numbers(x, name)
  # A bool can't be missing.
  own_dtype <- if (is.logical(x) && anyNA(x)) "float32" else default_dtype(x)
  new_column(name, x, dtype %||% own_dtype, group)
}

# Numbers and codes look alike to a model, so it would take one for the other without complaint.
check_same_kind <- function(x, name, known) {
  if (is.null(known$levels)) {
    if (!is.factor(x)) return(invisible())
    abort_data("Column {.var {name}} holds labels, but the model was trained on numbers there.")
  }
  if (is.factor(x) || is.character(x) || (is.atomic(x) && all(is.na(x)))) return(invisible())
  abort_data(c(
    "Column {.var {name}} holds no labels, but the model was trained on a factor or strings there.",
    i = "The model's labels are {.val {known$levels}}."
  ))
}

encode_strings <- function(x, name) {
  dictionary <- unique(as.vector(x[!is.na(x)]))
  codes <- level_codes(x, dictionary)
  codes[is.na(codes)] <- -1L
  new_column(name, codes, "string", "features", dictionary = dictionary)
}

# Positions from 0, matched by label; NA for a missing or unknown one.
level_codes <- function(x, levels) {
  codes <- if (is.factor(x)) match(levels(x), levels)[x] else match(x, levels)
  `dim<-`(codes - 1L, dim(x))
}

as_numbers <- function(x, name) {
  if (inherits(x, c("Date", "POSIXt", "difftime"))) return(as.double(x))
  if (inherits(x, "integer64")) {
    if (!isNamespaceLoaded("bit64")) abort_data("Load the bit64 package to read {.var {name}}.")
    return(`dim<-`(as.double(x), dim(x)))
  }
  if (is.atomic(x) && length(x) == 0) return(`dim<-`(numeric(), dim(x)))
  if (!is.numeric(x) && !is.logical(x)) {
    abort_data("Column {.var {name}} must hold numbers, not {describe_contents(x)}.")
  }
  x
}

describe_contents <- function(x) {
  if (is.factor(x)) return("a factor")
  switch(typeof(x), list = "a list", character = "strings", paste(typeof(x), "values"))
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
       {.val {as.character(values[[unknown[[1]]]])}} in row {unknown[[1]]}.",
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
  abort_data(c(
    paste0(
      "Column {.var {column$name}} has ", what,
      " values in {length(rows)} row{?s}, first in row {rows[[1]]}."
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
