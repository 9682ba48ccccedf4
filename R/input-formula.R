# Turns a formula into columns. A column that is computed has a term, with which to compute it from
# other rows: its `code` and `environment`, the `columns` that it reads, and what it `learned` of
# them. That is plain data, so that a checkpoint can hold it: their `time_units`, and the
# `arguments` that fix what scale() or poly() took from them.

# The `features` and `response`, each a named list of columns; the `terms`; and the `variables`,
# which are the columns that those read.
formula_columns <- function(formula, data, with_response) {
  codes <- formula_codes(formula, data, with_response)
  every_code <- c(codes$features, codes$response)
  every_code <- every_code[!duplicated(names(every_code))]
  is_computed <- vapply(every_code, is.call, NA)
  terms <- lapply(every_code[is_computed], new_term, data, environment(formula))
  columns <- table_columns(names(every_code), data, terms, "data", recomputes = TRUE)
  terms <- Map(fix_term, terms, columns[names(terms)])
  list(
    features = columns[names(codes$features)], response = columns[names(codes$response)],
    terms = if (length(terms) > 0) terms,
    variables = data[unique(unlist(lapply(terms, `[[`, "columns")))]
  )
}

formula_codes <- function(formula, data, with_response) {
  header <- structure(lapply(data, function(column) logical()), class = "data.frame")
  # R warns of a subtracted name that is no column, which is an error below.
  terms <- tryCatch(
    suppressWarnings(stats::terms(formula, data = header)),
    error = function(error) abort_as("invalid_argument", "Can't read the formula.", parent = error)
  )
  if (any(attr(terms, "order") > 1) || !is.null(attr(terms, "offset")) ||
        attr(terms, "intercept") == 0) {
    abort_argument("The formula can't have interactions or offsets, or drop the intercept.")
  }
  mentioned <- as.list(attr(terms, "variables"))[-seq_len(1 + attr(terms, "response"))]
  is_column <- vapply(mentioned, is.symbol, NA) & as.character(mentioned) %in% names(data)
  for (code in mentioned[!is_column]) columns_read_by(code, data, environment(formula))
  if (length(attr(terms, "term.labels")) == 0) {
    abort_argument("The formula needs at least one column on its right side.")
  }
  name_codes <- function(codes) {
    label <- function(code) if (is.symbol(code)) as.character(code) else deparse1(code)
    stats::setNames(codes, vapply(codes, label, ""))
  }
  list(
    features = name_codes(lapply(attr(terms, "term.labels"), str2lang)),
    response = name_codes(if (with_response) list(formula[[2]]) else list())
  )
}

# Beside at least one column, code may read constants from outside.
columns_read_by <- function(code, data, env) {
  variables <- variables_in(code)
  columns <- intersect(variables, names(data))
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

new_term <- function(code, data, env) {
  columns <- columns_read_by(code, data, env)
  time_units <- unlist(lapply(data[columns], time_unit_of))
  list(code = code, environment = env, columns = columns, learned = list(time_units = time_units))
}

fix_term <- function(term, value) {
  written <- as.list(term$code)
  term$code <- stats::makepredictcall(value, term$code)
  is_added <- function(name) {
    !is.language(term$code[[name]]) && !identical(term$code[[name]], written[[name]])
  }
  term$learned$arguments <- as.list(term$code)[Filter(is_added, setdiff(names(term$code), ""))]
  term
}

compute_term <- function(term, name, data) {
  columns <- select_columns(term$columns, data, "data")
  units <- term$learned$time_units
  for (key in intersect(names(units), term$columns)) {
    columns[[key]] <- in_time_unit(columns[[key]], key, units[[key]])
  }
  value <- tryCatch(eval(term$code, columns, term$environment), error = function(error) {
    abort_as("bad_data", "Can't compute {.code {name}}.", parent = error)
  })
  common_rows(c(columns[1], stats::setNames(list(value), name)))
  if (inherits(value, "AsIs")) `oldClass<-`(value, setdiff(oldClass(value), "AsIs")) else value
}

# The columns `keys` of a table. `terms` compute those that it lacks or, if it `recomputes`, all
# that they can.
table_columns <- function(keys, data, terms, arg, recomputes = FALSE) {
  if (length(terms) > 0) {
    computed <- setdiff(intersect(keys, names(terms)), if (!recomputes) names(data))
    data[computed] <- Map(compute_term, terms[computed], computed, list(data))
  }
  select_columns(keys, data, arg)
}

# Returns the terms as they are with a blueprint's `settings` in place of what they have learned.
with_term_settings <- function(terms, settings) {
  for (name in intersect(names(terms), names(settings))) {
    terms[[name]]$learned <- settings[[name]]
    terms[[name]]$code[names(settings[[name]]$arguments)] <- settings[[name]]$arguments
  }
  terms
}

# Returns the input with its terms computed from a blueprint's `settings`, not from its own rows.
with_learned_terms <- function(input, settings) {
  own <- input$terms
  input$terms <- with_term_settings(own, settings)
  for (name in names(own)) {
    term <- input$terms[[name]]
    if (identical(term$learned, own[[name]]$learned)) next
    if (!name %in% c(names(input$features), names(input$response))) next
    value <- compute_term(term, name, input$variables)
    for (part in c("features", "response")) {
      if (name %in% names(input[[part]])) input[[part]][[name]] <- value
    }
  }
  input
}
