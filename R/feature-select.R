#' Select columns by name
#'
#' Once it knows the data's column names, a feature column's constructor takes bare names and
#' [selection helpers][tidyselect::language] as well as strings. Give the names to
#' [feature_columns()], or set them for longer with these.
#'
#' @param columns A data frame, a matrix or a character vector of names; or `NULL` for none.
#' @param expr An expression.
#' @returns `with_columns()` returns the value of `expr`. `set_columns()`, which lasts until it is
#'   called again, and `scoped_columns()`, which lasts until the calling function exits, return the
#'   columns that were set before, invisibly.
#' @examples
#' with_columns(iris, column_numeric(starts_with("Petal")))
#'
#' lengths <- function(data) {
#'   scoped_columns(data)
#'   column_numeric(ends_with("Length"))
#' }
#' lengths(iris)
#'
#' set_columns(mtcars)
#' column_numeric(starts_with("d"))
#' set_columns(NULL)
#' @export
set_columns <- function(columns) swap_columns(columns, "columns")

#' @rdname set_columns
#' @export
with_columns <- function(columns, expr) {
  scoped_columns(columns)
  expr
}

#' @rdname set_columns
#' @export
scoped_columns <- function(columns) local_columns(columns, "columns", parent.frame())

local_columns <- function(columns, arg, frame = parent.frame()) {
  outer <- swap_columns(columns, arg)
  restore <- as.call(list(swap_columns, outer, arg))
  do.call(on.exit, list(restore, add = TRUE, after = FALSE), envir = frame)
  invisible(outer)
}

swap_columns <- function(columns, arg) {
  check_that(
    columns, is.character(columns) || is.list(columns) || is.matrix(columns),
    "a data frame or column names", arg, allow_null = TRUE
  )
  if (is.matrix(columns)) columns <- matrix_columns(columns[0, , drop = FALSE], arg)
  outer <- the$column_names
  the$column_names <- columns
  invisible(outer)
}

# The names that a constructor's `...` stand for.
column_keys <- function(...) {
  selections <- rlang::enquos(...)
  misnamed <- names(selections)[nzchar(names2(selections))]
  if (length(misnamed) > 0) abort_argument("Unknown argument{?s}: {.arg {misnamed}}.")
  keys <- if (is.null(the$column_names)) {
    unlist(lapply(selections, evaluate_keys))
  } else {
    selected_keys(selections, the$column_names)
  }
  is_valid <- is.character(keys) && length(keys) > 0 && !anyNA(keys) && all(nzchar(keys))
  check_that(keys, is_valid, "one or more column names", "...")
  unique(as_utf8(unname(keys)))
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
  # Several selections go to tidyselect together, so that one can take away from another.
  is_simple <- vapply(selections, function(selection) !rlang::quo_is_call(selection), NA)
  if (!all(is_simple)) selections <- list(rlang::quo(c(!!!unname(selections))))
  unlist(lapply(selections, selected_names, columns, "..."))
}
