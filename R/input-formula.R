# Reads a formula, and turns it into columns.

# Returns the `features` and `response`, each a named list of columns; the `terms`; and the
# `variables`, which are the columns that those read.
formula_columns <- function(formula, data, with_response,
                            codes = formula_codes(formula, data, with_response)) {
  every_code <- c(codes$features, codes$response)
  every_code <- every_code[!duplicated(names(every_code))]
  is_computed <- vapply(every_code, is.call, NA)
  terms <- lapply(every_code[is_computed], new_term, data, environment(formula))
  columns <- table_columns(names(every_code), data, terms, "data", recomputes = TRUE)
  terms <- Map(fix_term, terms, columns[names(terms)])
  read <- as.character(unique(unlist(lapply(terms, `[[`, "columns"))))
  list(
    features = columns[names(codes$features)], response = columns[names(codes$response)],
    terms = if (length(terms) > 0) terms, variables = select_columns(read, data, "data")
  )
}

# Returns the code of each of the `features` and of any `response`, named by its text.
formula_codes <- function(formula, data, with_response) {
  summands <- summands_of(formula[[length(formula)]])
  others <- setdiff(names(data), c(".", if (length(formula) == 3) all.vars(formula[[2]])))
  are_columns <- all(vapply(summands, is.symbol, NA)) &&
    all(vapply(summands, as.character, "") %in% others)
  features <- if (are_columns) unique(summands) else expand_formula(formula, data)
  if (length(features) == 0) {
    abort_argument("The formula needs at least one column on its right side.")
  }
  for (code in Filter(is.call, features)) check_term_is_supported(code, data, environment(formula))
  name_codes <- function(codes) {
    label <- function(code) if (is.symbol(code)) as.character(code) else deparse1(code)
    stats::setNames(codes, as_utf8(vapply(codes, label, "")))
  }
  response <- if (with_response) list(formula[[2]]) else list()
  list(features = name_codes(features), response = name_codes(response))
}

# A loop takes a long sum apart, where terms() would run out of stack.
summands_of <- function(code) {
  summands <- list()
  while (is_call(code, "+", n = 2)) {
    summands[[length(summands) + 1]] <- code[[3]]
    code <- code[[2]]
  }
  rev(c(summands, code))
}

expand_formula <- function(formula, data) {
  # terms() takes time and memory with the square of the columns. So the first of each stretch of
  # columns that the formula does not name stands in for them all.
  is_named <- names(data) %in% all.vars(formula)
  stretches <- split(names(data), cumsum(is_named | c(TRUE, is_named[-length(is_named)])))
  names(stretches) <- vapply(stretches, `[[`, "", 1)
  header <- structure(lapply(stretches, function(names) logical()), class = "data.frame")
  # R warns of a subtracted name that is no column, which is an error below.
  terms <- tryCatch(
    suppressWarnings(stats::terms(formula, data = header)),
    error = function(error) abort_as("invalid_argument", "Can't read the formula.", parent = error)
  )
  if (any(attr(terms, "order") > 1) || !is.null(attr(terms, "offset")) ||
        attr(terms, "intercept") == 0) {
    abort_argument("The formula can't have interactions or offsets, or drop the intercept.")
  }
  mentioned <- as.list(attr(terms, "variables"))[-1]
  # The factors have a row for each variable, and a column for each term that is left.
  factors <- as.matrix(attr(terms, "factors"))
  used <- mentioned[row(factors)[factors > 0]]
  if (attr(terms, "response") == 1) mentioned <- mentioned[-1]
  is_column <- vapply(mentioned, is.symbol, NA) & as.character(mentioned) %in% names(stretches)
  for (code in mentioned[!is_column]) columns_read_by(code, data, environment(formula))
  unlist(lapply(used, function(code) {
    names <- if (is.symbol(code)) stretches[[as.character(code)]]
    if (is.null(names)) list(code) else lapply(names, as.symbol)
  }))
}

# Other packages give these calls a meaning beyond a column's values.
special_terms <- c(
  "offset", "Error", "s", "te", "ti", "t2", "lo", "strata", "cluster", "frailty", "frailty.gamma",
  "frailty.gaussian", "frailty.t", "pspline", "ridge", "tt"
)

check_term_is_supported <- function(code, data, env) {
  is_logical <- function(code) is.logical(try(eval(code, data, env), silent = TRUE))
  is_grouping <- is_call(code, c("|", "||")) && !all(vapply(code[-1], is_logical, NA))
  own <- if (is.symbol(code[[1]])) get0(as.character(code[[1]]), env, mode = "function")
  home <- if (!is.null(own)) environmentName(environment(own))
  is_special <- is_call(code, special_terms, ns = c("", "stats", "mgcv", "gam", "survival")) &&
    (is.null(own) || home %in% c("stats", "mgcv", "gam", "survival"))
  if (!is_grouping && !is_special) return(invisible())
  abort_argument(c(
    "The formula can't have the term {.code {deparse1(code)}}.",
    i = "Random effects, smooths, strata and offsets are not supported. Each term must be a column,
         or compute one."
  ))
}

# Beside at least one column, code may read constants from outside.
columns_read_by <- function(code, data, env) {
  variables <- variables_in(code)
  columns <- variables[as_utf8(variables) %in% as_utf8(names(data))]
  absent <- setdiff(variables, columns)
  unknown <- absent[!vapply(absent, exists, NA, envir = env)]
  if (length(unknown) > 0) abort_no_column(unknown, names(data))
  if (length(columns) > 0) return(columns)
  if (is.symbol(code)) abort_no_column(absent, names(data))
  abort_as("not_found", c(
    "{.code {deparse1(code)}} reads no column of the data.",
    i = if (length(absent) > 0) "The data has no column{?s} {.var {absent}}."
  ))
}

variables_in <- function(code) {
  if (!is.call(code)) return(all.vars(code))
  parts <- if (is_call(code, c("$", "@"))) list(code[[2]]) else as.list(code)[-1]
  unique(as.character(unlist(lapply(parts, variables_in))))
}
