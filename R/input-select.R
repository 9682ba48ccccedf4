# The columns that `selection` picks, as a named list. It is names, or a quosure for tidyselect.
select_columns <- function(selection, columns, arg) {
  names <- names2(columns)
  chosen <- if (is.character(selection)) selection else names_in_quosure(selection, names)
  if (identical(chosen, character())) return(list())
  if (!all(nzchar(names))) abort_argument("Every column needs a name.")
  if (is.null(chosen)) return(columns[tidy_positions(selection, columns, arg)])
  chosen <- unique(chosen)
  positions <- match(chosen, names)
  if (anyNA(positions)) abort_no_column(chosen[is.na(positions)], names)
  repeated <- if (anyDuplicated(names)) intersect(chosen, names[duplicated(names)])
  if (length(repeated) > 0) abort_data("There are several columns called {.var {repeated}}.")
  columns[positions]
}

# The names in a selection that is only strings or a variable holding some, or else NULL. These
# need not load tidyselect, and a variable draws no warning from it. `value` is read only for a
# variable.
plain_selection <- function(code, value, names) {
  if (is.symbol(code)) {
    name <- as.character(code)
    if (name %in% names) return(name)
    code <- tryCatch(value, error = function(error) name)
  } else if (is_call(code, "c") && all(vapply(code[-1], is.character, logical(1)))) {
    code <- unlist(as.list(code[-1]))
  }
  if (is.null(code) || is.character(code)) as.character(code)
}

names_in_quosure <- function(quosure, names) {
  plain_selection(rlang::quo_get_expr(quosure), rlang::eval_tidy(quosure), names)
}

tidy_positions <- function(selection, columns, arg) {
  tryCatch(
    unname(tidyselect::eval_select(selection, columns, allow_rename = FALSE, error_call = NULL)),
    error = function(error) {
      kind <- if (inherits(error, "vctrs_error_subscript_oob")) "not_found" else "invalid_argument"
      abort_as(kind, "Can't select {.arg {arg}}.", parent = error)
    }
  )
}

abort_no_column <- function(absent, present, where = "The data has", what = "column") {
  abort_as("not_found", c(
    "{where} no {what}{cli::qty(absent)}{?s} {.var {absent}}.",
    i = if (length(present) > 0) {
      "The nearest is {.var {present[[which.min(utils::adist(absent[[1]], present))]]}}."
    }
  ))
}

matrix_columns <- function(x, arg) {
  if (is.null(colnames(x))) {
    abort_argument(c(
      "A matrix given as {.arg {arg}} needs column names.",
      i = "To use it whole as one feature, put it in a list: {.code list(x = matrix, y = labels)}."
    ))
  }
  stats::setNames(lapply(seq_len(ncol(x)), function(j) unname(x[, j])), colnames(x))
}

common_rows <- function(columns) {
  rows <- vapply(columns, NROW, numeric(1))
  odd <- which(rows != rows[[1]])
  if (length(odd) > 0) {
    abort_data("Column {.var {names(rows)[[odd[[1]]]]}} has {rows[[odd[[1]]]]} row{?s}, but
                {.var {names(rows)[[1]]}} has {rows[[1]]}.")
  }
  rows[[1]]
}

rows_of <- function(x, rows) {
  others <- rep(list(rlang::missing_arg()), max(length(dim(x)) - 1, 0))
  if (length(others) == 0) x[rows] else do.call(`[`, c(list(x, rows), others, drop = FALSE))
}
