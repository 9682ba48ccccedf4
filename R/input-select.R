# Returns the columns that `selection` picks, as a named list. It is names, or a quosure.
select_columns <- function(selection, columns, arg) {
  if (!is.character(selection)) selection <- selected_names(selection, columns, arg)
  chosen <- unique(as_utf8(selection))
  if (length(chosen) == 0) return(list())
  names <- as_utf8(names2(columns))
  if (!all(nzchar(names))) abort_argument("Every column needs a name.")
  positions <- match(chosen, names)
  if (anyNA(positions)) abort_no_column(chosen[is.na(positions)], names)
  repeated <- if (anyDuplicated(names)) intersect(chosen, names[duplicated(names)])
  if (length(repeated) > 0) abort_data("There are several columns called {.var {repeated}}.")
  `names<-`(columns[positions], chosen)
}

# A variable that holds names is read as tfestimators read it, without tidyselect's warning.
selected_names <- function(quosure, columns, arg) {
  code <- rlang::quo_get_expr(quosure)
  if (is.symbol(code)) {
    name <- as.character(code)
    if (name %in% names(columns)) return(name)
    code <- tryCatch(rlang::eval_tidy(quosure), error = function(error) name)
  }
  if (is.null(code) || is.character(code)) return(as.character(code))
  if (!is_named2(columns)) abort_argument("Every column needs a name.")
  tryCatch(
    names(tidyselect::eval_select(quosure, columns, allow_rename = FALSE, error_call = NULL)),
    error = function(error) {
      is_absent <- inherits(error, "vctrs_error_subscript_oob")
      if (is_absent && is.character(error$i)) {
        abort_no_column(setdiff(error$i, names(columns)), names(columns))
      }
      abort_as(if (is_absent) "not_found" else "invalid_argument", "Can't select {.arg {arg}}.",
               parent = error)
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

# Returns at `most` so many of the places from 1 to `count`, evenly apart and with both ends.
spread_places <- function(count, most) round(seq(1, count, length.out = min(count, most)))
