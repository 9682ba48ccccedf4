#' Feature columns
#'
#' A feature column says how a model sees a column of its input.
#' `column_numeric()` takes it as numbers, and `feature_columns()` gathers columns
#' into one flat list, keeping the last of any with the same name.
#'
#' @param ... For `column_numeric()`, the names of columns, as strings. Inside a
#'   `feature_columns()` that has `names`, bare names and
#'   [selection helpers][tidyselect::language] work too.
#'
#'   For `feature_columns()`, feature columns, lists of them, or formulas such as
#'   `c(a, b) ~ column_numeric()`, whose left side becomes the first argument.
#' @param names A data frame, or a character vector of column names, to select from.
#' @param shape Whole numbers: the shape of one row's value, such as the width of a
#'   matrix column.
#' @param default_value A number, or one for each element of `shape`, that replaces
#'   missing and infinite values. With `NULL`, such a value stops training and
#'   evaluation, and its row predicts `NA`.
#' @param dtype A dtype from [tf]: the precision in which `normalizer_fn` sees the
#'   values. An integer dtype insists on whole numbers. Only a canned estimator keeps
#'   all the digits of float64: a model function's doubles are float32 already.
#' @param normalizer_fn A function that takes the column as a tensor and returns a
#'   tensor of the same shape, or `NULL`.
#' @returns `column_numeric()` returns one feature column for one name and a list
#'   for several. `feature_columns()` always returns a list.
#' @examples
#' feature_columns(
#'   column_numeric("wt", "qsec"),
#'   column_numeric("hp", normalizer_fn = function(x) (x - 150) / 70)
#' )
#' feature_columns(column_numeric(starts_with("Petal")), names = iris)
#' @export
feature_columns <- function(..., names = NULL) {
  if (!is.null(names)) {
    check_that(
      names, is.character(names) || is.list(names) || is.matrix(names),
      "a data frame or column names", "names"
    )
    if (is.matrix(names)) names <- matrix_columns(names[0, , drop = FALSE], "names")
    outer <- the$column_names
    the$column_names <- names
    on.exit(the$column_names <- outer)
  }
  as_feature_columns(rlang::list2(...), "...")
}

#' @rdname feature_columns
#' @export
column_numeric <- function(..., shape = c(1L), default_value = NULL, dtype = tf$float32,
                           normalizer_fn = NULL) {
  keys <- column_keys(rlang::enquos(...))
  shape <- as_shape(shape)
  check_that(shape, length(shape) > 0 && all(shape > 0), "one or more positive dimensions", "shape")
  check_that(
    default_value, are_numbers(default_value) && length(default_value) %in% c(1, prod(shape)),
    "one finite number, or one for each element of `shape`,", "default_value", allow_null = TRUE
  )
  settings <- list(
    shape = shape,
    default_value = default_value,
    dtype = as_dtype_name(dtype, c(float_dtypes, "int32", "int64")),
    normalizer_fn = if (!is.null(normalizer_fn)) as_tensor_function(normalizer_fn, "normalizer_fn")
  )
  columns <- lapply(keys, function(key) {
    structure(c(list(name = key, key = key), settings), class = "tenterhook_feature_column")
  })
  if (length(columns) == 1) columns[[1]] else columns
}

# The names that a constructor's `...` stand for.
column_keys <- function(selections) {
  misnamed <- names(selections)[nzchar(rlang::names2(selections))]
  if (length(misnamed) > 0) abort_argument("Unknown argument{?s}: {.arg {misnamed}}.")
  keys <- if (is.null(the$column_names)) {
    unlist(lapply(selections, evaluate_keys))
  } else {
    selected_keys(selections, the$column_names)
  }
  is_valid <- is.character(keys) && length(keys) > 0 && !anyNA(keys) && all(nzchar(keys))
  check_that(keys, is_valid, "one or more column names", "...")
  unique(unname(keys))
}

evaluate_keys <- function(selection) {
  tryCatch(rlang::eval_tidy(selection), error = function(error) {
    abort_as("invalid_argument", parent = error, c(
      "Can't read {.code {rlang::as_label(selection)}} as column names.",
      i = "Quote them, or give {.fn feature_columns} the {.arg names} to select from."
    ))
  })
}

selected_keys <- function(selections, table) {
  columns <- if (is.character(table)) stats::setNames(as.list(table), table) else as.list(table)
  plain <- lapply(selections, plain_selection, names(columns))
  if (!any(vapply(plain, is.null, logical(1)))) return(unlist(plain))
  names(columns)[tidy_positions(rlang::quo(c(!!!unname(selections))), columns, "...")]
}

as_feature_columns <- function(x, arg = rlang::caller_arg(x)) {
  columns <- flatten_columns(x, arg)
  if (length(columns) == 0) abort_argument("{.arg {arg}} must hold at least one feature column.")
  names <- vapply(columns, function(column) column$name, character(1))
  structure(columns[!duplicated(names, fromLast = TRUE)], class = "tenterhook_feature_columns")
}

flatten_columns <- function(x, arg) {
  if (rlang::is_formula(x, lhs = TRUE) && is.call(x[[3]])) {
    call <- as.call(append(as.list(x[[3]]), x[[2]], after = 1))
    x <- eval(call, environment(x))
  }
  if (inherits(x, "tenterhook_feature_column")) return(list(x))
  check_that(x, is.null(x) || (is.list(x) && !is.data.frame(x)), "feature columns", arg)
  unlist(lapply(unname(x), flatten_columns, arg), recursive = FALSE)
}

#' @export
format.tenterhook_feature_column <- function(x, ...) {
  details <- c(
    paste("shape", format_shape(x$shape)),
    if (!is.null(x$default_value)) paste("default", format_setting(x$default_value)),
    if (!is.null(x$normalizer_fn)) "normalized"
  )
  paste0("<numeric column ", x$name, ": ", toString(details), ">")
}

#' @export
print.tenterhook_feature_column <- function(x, ...) {
  cat(format(x), sep = "\n")
  invisible(x)
}

#' @export
print.tenterhook_feature_columns <- function(x, ...) {
  shown <- utils::head(unclass(x), 20)
  cat(vapply(shown, format, character(1)), sep = "\n")
  if (length(x) > length(shown)) cat("... and", length(x) - length(shown), "more\n")
  invisible(x)
}
