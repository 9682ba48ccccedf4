# Reads a formula, and turns it into columns.

# Returns the `features` and `response`, each a named list of columns; the `terms`; and the
# `variables`, which are the columns that those read.
formula_columns <- function(formula, data, with_response,
                            codes = formula_codes(formula, data, with_response)) {
  every_code <- c(codes$features, codes$response)
  every_code <- every_code[!duplicated(names(every_code))]
  is_computed <- vapply(every_code, is.call, NA)
  terms <- Map(function(code, name) {
    margins <- codes$margins[[name]]
    if (is.null(margins)) return(new_term(code, data, environment(formula)))
    new_interaction(code, margins, data, environment(formula), names(codes$features))
  }, every_code[is_computed], names(every_code)[is_computed])
  columns <- table_columns(names(every_code), data, terms, "data", recomputes = TRUE)
  terms <- Map(fix_term, terms, columns[names(terms)])
  read <- as.character(unique(unlist(lapply(terms, `[[`, "columns"))))
  list(
    features = columns[names(codes$features)], response = columns[names(codes$response)],
    terms = if (length(terms) > 0) terms, variables = select_columns(read, data, "data")
  )
}

# Returns the code of each of the `features` and of any `response`, named by its text. `margins`
# says of each part of an interaction whether all its levels get a column.
formula_codes <- function(formula, data, with_response) {
  summands <- summands_of(formula[[length(formula)]])
  others <- setdiff(names(data), c(".", if (length(formula) == 3) all.vars(formula[[2]])))
  are_columns <- all(vapply(summands, is.symbol, NA)) &&
    all(vapply(summands, as.character, "") %in% others)
  features <- if (are_columns) unique(summands) else expand_formula(formula, data)
  if (all(vapply(features, is_offset_code, NA))) {
    abort_argument("The formula needs at least one column on its right side.")
  }
  for (code in Filter(is.call, features)) {
    for (part in Filter(is.call, interaction_parts(code))) {
      check_term_is_supported(part, data, environment(formula), is_call(code, ":"))
    }
  }
  name_codes <- function(codes) {
    label <- function(code) if (is.symbol(code)) as.character(code) else deparse1(code)
    stats::setNames(codes, as_utf8(vapply(codes, label, "")))
  }
  response <- if (with_response) list(formula[[2]]) else list()
  list(
    features = name_codes(features), response = name_codes(response),
    margins = attr(features, "margins")
  )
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
  is_named <- names(data) %in% all.vars(formula) | crosses_dot(formula[[length(formula)]], data)
  stretches <- split(names(data), cumsum(is_named | c(TRUE, is_named[-length(is_named)])))
  names(stretches) <- vapply(stretches, `[[`, "", 1)
  header <- structure(lapply(stretches, function(names) logical()), class = "data.frame")
  # R warns of a subtracted name that is no column, which is an error below.
  terms <- tryCatch(
    suppressWarnings(stats::terms(formula, data = header)),
    error = function(error) abort_as("invalid_argument", "Can't read the formula.", parent = error)
  )
  if (attr(terms, "intercept") == 0) abort_argument("The formula can't drop the intercept.")
  mentioned <- as.list(attr(terms, "variables"))[-1]
  # The factors have a row for each variable, and a column for each term that is left.
  factors <- as.matrix(attr(terms, "factors"))
  is_main <- attr(terms, "order") == 1
  used <- mentioned[row(factors)[factors > 0 & is_main[col(factors)]]]
  crossed <- lapply(which(!is_main), function(j) {
    Reduce(function(a, b) call(":", a, b), mentioned[factors[, j] > 0])
  })
  margins <- lapply(which(!is_main), function(j) unname(factors[factors[, j] > 0, j] == 2))
  names(margins) <- as_utf8(vapply(crossed, deparse1, ""))
  offsets <- mentioned[attr(terms, "offset")]
  check_offsets_are_added(formula[[length(formula)]])
  if (attr(terms, "response") == 1) mentioned <- mentioned[-1]
  is_column <- vapply(mentioned, is.symbol, NA) & as.character(mentioned) %in% names(stretches)
  for (code in mentioned[!is_column]) columns_read_by(code, data, environment(formula))
  main <- unlist(lapply(used, function(code) {
    names <- if (is.symbol(code)) stretches[[as.character(code)]]
    if (is.null(names)) list(code) else lapply(names, as.symbol)
  }))
  structure(c(as.list(main), crossed, offsets), margins = margins)
}

# Whether `.` takes part in an interaction, so that each of its columns must be known by itself.
crosses_dot <- function(code, data) {
  crosses <- function(code) {
    if (is_call(code, c(":", "*", "^", "/", "%in%"))) return("." %in% all.vars(code))
    is_call(code, c("-", "(")) && any(vapply(unlist(lapply(code[-1], summands_of)), crosses, NA))
  }
  if (!any(vapply(summands_of(code), crosses, NA))) return(FALSE)
  if (length(data) > 200 || sparse_key %in% names(data)) {
    abort_as("resource_exhausted", "In an interaction, {.code .} can stand for at most 200
                                    columns, and none of a sparse matrix.")
  }
  TRUE
}

# terms() would drop an interaction with an offset, and add an offset that is subtracted.
check_offsets_are_added <- function(code, is_added = TRUE) {
  for (part in Filter(is.call, summands_of(code))) {
    if (is_offset_code(part) && !is_added) {
      abort_argument("The formula can only add {.code {deparse1(part)}} to its other terms.")
    }
    if (!is_call(part, c("(", "-", ":", "*", "^", "/", "%in%"))) next
    keeps_first <- is_added && (is_call(part, "(") || is_call(part, "-", n = 2))
    Map(
      check_offsets_are_added, as.list(part)[-1], c(keeps_first, FALSE)[seq_len(length(part) - 1)]
    )
  }
}

is_offset_code <- function(code) is_call(code, "offset", n = 1, ns = c("", "stats"))

# Returns the names of an input's features that are offsets, or NULL.
offset_keys <- function(input) {
  is_offset <- vapply(input$terms, function(term) is_offset_code(term$code), NA)
  keys <- intersect(names(input$terms)[is_offset], names(input$features))
  if (length(keys) > 0) keys
}

# Returns the sum of the offsets `keys` for each row, or 0 if there are none.
offsets_in <- function(input, keys) {
  Map(check_is_offset, input$features[keys], keys)
  Reduce(`+`, lapply(input$features[keys], as.double), 0)
}

check_is_offset <- function(x, key) {
  if (!is.numeric(x) || NCOL(x) > 1) abort_data("{.code {key}} must be one number for each row.")
}

check_offsets <- function(model, input) {
  unknown <- setdiff(offset_keys(input), model$offsets)
  if (length(unknown) == 0) return(invisible())
  abort_argument(c(
    "This model has no use for {.code {unknown}}.",
    i = "A canned model takes its offsets from its first training. A model function takes an
         ordinary feature, and adds it itself."
  ))
}

# Other packages give these calls a meaning beyond a column's values.
special_terms <- c(
  "offset", "Error", "s", "te", "ti", "t2", "lo", "strata", "cluster", "frailty", "frailty.gamma",
  "frailty.gaussian", "frailty.t", "pspline", "ridge", "tt"
)

check_term_is_supported <- function(code, data, env, is_crossed) {
  if (is_offset_code(code) && !is_crossed) return(invisible())
  is_logical <- function(code) is.logical(try(eval(code, data, env), silent = TRUE))
  is_grouping <- is_call(code, c("|", "||")) && !all(vapply(code[-1], is_logical, NA))
  own <- if (is.symbol(code[[1]])) get0(as.character(code[[1]]), env, mode = "function")
  home <- if (!is.null(own)) environmentName(environment(own))
  is_special <- is_call(code, special_terms, ns = c("", "stats", "mgcv", "gam", "survival")) &&
    (is.null(own) || home %in% c("stats", "mgcv", "gam", "survival"))
  if (!is_grouping && !is_special) return(invisible())
  abort_argument(c(
    "The formula can't have the term {.code {deparse1(code)}}.",
    i = "Random effects, smooths and strata are not supported. Each term must be a column,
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
