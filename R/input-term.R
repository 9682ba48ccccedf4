# A term computes one of a formula's columns from any rows. It has its `code` and `environment`, the
# `columns` that it reads, and what it `learned` of them. That last is plain data, so that a
# checkpoint can hold it: their `time_units` and other `kinds`, and the `arguments` that fix what
# scale() or poly() took from them.

new_term <- function(code, data, env) {
  columns <- columns_read_by(code, data, env)
  read <- select_columns(columns, data, "data")
  kinds <- lapply(read, function(x) drop_null(describe_feature(x)[c("levels", "names")]))
  list(
    code = code, environment = captured_environment(code, columns, env %||% baseenv()),
    columns = columns, learned = c(
      list(time_units = unlist(lapply(read, time_unit_of)), kinds = kinds[lengths(kinds) > 0]),
      learn_term_text(read), learn_event_code(code, read, env)
    )
  )
}

# Surv() takes 2 for an event if it sees one, and so would take 1 for an event in rows that have no
# 2.
learn_event_code <- function(code, data, env) {
  place <- event_place(code)
  status <- if (!is.null(place)) tryCatch(eval(code[[place]], data, env), error = function(e) NULL)
  if (is.numeric(status) && all(status %in% c(1, 2, NA)) && 2 %in% status) list(event_code = 2)
}

with_event_code <- function(code, event_code) {
  if (is.null(event_code)) return(code)
  place <- event_place(code)
  code[[place]] <- as.call(list(`-`, code[[place]], event_code - 1))
  code
}

event_place <- function(code) {
  if (!is_call(code, "Surv", n = 2, ns = c("", "survival"))) return(NULL)
  if (names2(code)[[2]] %in% c("event", "time2") || names2(code)[[3]] == "time") 2 else 3
}

# Returns an environment with only what `code` takes from `env`, apart from the names that are
# `bound`. So a saved model neither carries all its caller's variables nor depends on them later.
captured_environment <- function(code, bound, env) {
  copies <- list()
  capture <- function(code, bound, env, into) {
    variables <- setdiff(variables_in(code), bound)
    for (name in union(variables, setdiff(all.names(code), all.vars(code)))) {
      mode <- if (name %in% variables) "any" else "function"
      value <- tryCatch(get0(name, env, mode), error = function(error) NULL)
      if (!is.null(value) && !identical(value, get0(name, baseenv()))) into[[name]] <- copy(value)
    }
    into
  }
  # A function that was made inside another holds that one's variables too.
  copy <- function(value) {
    home <- if (typeof(value) == "closure") environment(value)
    if (is.null(home) || identical(topenv(home), home)) return(value)
    for (each in copies) if (identical(each$original, value)) return(each$copy)
    made <- `environment<-`(utils::removeSource(value), new.env(parent = topenv(home)))
    copies[[length(copies) + 1]] <<- list(original = value, copy = made)
    code <- as.call(c(quote(list), Filter(Negate(is_missing), formals(value)), body(value)))
    capture(code, names(formals(value)), home, environment(made))
    made
  }
  capture(code, bound, env, new.env(parent = topenv(env)))
}

fix_term <- function(term, value) {
  if (!is.null(term$learned$parts)) return(term)
  written <- as.list(term$code)
  term$code <- stats::makepredictcall(value, term$code)
  is_added <- function(name) {
    !is.language(term$code[[name]]) && !identical(term$code[[name]], written[[name]])
  }
  term$learned$arguments <- as.list(term$code)[Filter(is_added, setdiff(names(term$code), ""))]
  term
}

compute_term <- function(term, name, data) {
  if (!is.null(term$learned$parts)) return(compute_interaction(term, name, data))
  columns <- select_columns(term$columns, data, "data")
  learned <- term$learned
  columns <- Map(function(x, key) {
    unit <- if (key %in% names(learned$time_units)) learned$time_units[[key]]
    as_term_input(x, key, c(list(), learned$kinds[[key]], time_unit = unit))
  }, columns, names(columns))
  names(columns) <- term$columns
  code <- with_event_code(term_with_code_numbers(term, columns), learned$event_code)
  value <- tryCatch(eval(code, columns, term$environment), error = function(error) {
    abort_as("bad_data", "Can't compute {.code {name}}.", parent = error)
  })
  common_rows(c(columns[1], stats::setNames(list(value), name)))
  if (inherits(value, "AsIs")) `oldClass<-`(value, setdiff(oldClass(value), "AsIs")) else value
}

# A term sees a column in its own class, but with no value where R says that it is missing. A factor
# gets the codes that it had in training, which code such as as.integer() depends on.
as_term_input <- function(x, name, known) {
  if (is.object(x) && is.atomic(x) && !isS4(x) && !is.array(x)) {
    check_class_is_loaded(x, name)
    if (any(is.na(x) & !is.na(unclass(x)))) x[is.na(x)] <- NA
  }
  levels <- known[["levels"]]
  if (!is.null(levels) && holds_labels(x) && !is.list(x) && !identical(levels(x), levels)) {
    x <- factor(as.character(x), union(levels, levels(as_labels(x))), ordered = is.ordered(x))
  }
  conform_feature(x, name, known)
}

# Warns of a term whose value in a row depends on the other rows, as that of `x - mean(x)` does.
warn_of_unstable_terms <- function(input) {
  rows <- seq_len(min(20, input$rows %/% 2))
  plain <- function(x) if (is.numeric(x)) as.double(unclass(x)) else as.character(x)
  columns <- c(input$features, input$response)
  for (name in if (length(rows) > 0) intersect(names(input$terms), names(columns))) {
    term <- input$terms[[name]]
    some <- lapply(select_columns(term$columns, input$variables, "data"), rows_of, rows)
    whole <- rows_of(columns[[name]], rows)
    alone <- tryCatch(suppressWarnings(compute_term(term, name, some)), error = function(e) whole)
    if (isTRUE(all.equal(plain(alone), plain(whole)))) next
    warn_user(c(
      cli::format_inline("{.code {name}} depends on the other rows, so new data will change it."),
      i = "Compute it beforehand, or write its constants into the formula."
    ))
  }
}

# Returns the columns `keys` of a table. `terms` compute those that it lacks or, if it `recomputes`,
# all that they can.
table_columns <- function(keys, data, terms, arg, recomputes = FALSE) {
  if (length(terms) > 0) {
    computed <- setdiff(intersect(keys, names(terms)), if (!recomputes) as_utf8(names2(data)))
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
    if (identical(input$terms[[name]]$learned, own[[name]]$learned)) next
    if (!name %in% c(names(input$features), names(input$response))) next
    value <- as_plain_columns(table_columns(name, input$variables, input$terms, "data", TRUE))
    for (part in c("features", "response")) {
      if (name %in% names(input[[part]])) input[[part]][name] <- value
    }
  }
  input
}
