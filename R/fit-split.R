# Which rows fit() trains on, and which it validates on.

# Returns the `training` input with its number of `rows`, and the `validation` one or NULL. If that
# comes from a table, its rows there are the `held_rows`.
split_for_validation <- function(model, input, validation, seed, weights) {
  rows <- count_rows(input)
  if (is_table_like(validation)) {
    validation <- given_validation(input, validation, weights)
    return(list(training = input, rows = rows, validation = validation))
  }
  share <- validation_share(validation, rows)
  if (share == 0) return(list(training = input, rows = rows))
  if (is_stream(input)) return(split_stream(input))
  if (floor(share * rows) < 1) {
    abort_argument("{.arg validation} holds out none of the {rows} rows.")
  }
  # Every so many rows are held out.
  ordered <- shuffled_by_class(model, input, seed)
  is_held <- diff(floor(share * (0:rows))) > 0
  held_rows <- sort(ordered[is_held])
  list(
    training = take_rows(input, sort(ordered[!is_held])), rows = sum(!is_held),
    validation = take_rows(input, held_rows), held_rows = held_rows
  )
}

# Returns the numbers of a table's rows, in a random order within each class.
shuffled_by_class <- function(model, input, seed) {
  labels <- input$response[[1]]
  classes <- if (model$response$has_classes) match(labels, unique(labels))
  order(classes[seq_len(input$rows)] %||% integer(input$rows), uniform_numbers(input$rows, seed))
}

# The fit's `weights` apply to this data too, if its columns are all that they read.
given_validation <- function(input, data, weights) {
  keys <- setdiff(names(input$features), if (!rlang::quo_is_null(weights)) weights_key)
  if (is_sparse(data) || sparse_key %in% keys) {
    known <- list(features = lapply(input$features, describe_feature), terms = input$terms)
    data <- sparse_table(data, c(keys, names(input$response)), known, "validation")
  }
  columns <- if (is_dataset(data)) data$.sample$data else as.list(data)
  terms <- input$terms
  if (length(all.vars(weights)) > 0 && all(all.vars(weights) %in% names(columns))) {
    code <- call("(", rlang::quo_get_expr(weights))
    terms[[weights_key]] <- new_term(code, columns, rlang::quo_get_env(weights))
    keys <- c(keys, weights_key)
  }
  table_input(data, keys, names(input$response), terms, "validation")
}

validation_share <- function(validation, rows) {
  if (is.numeric(validation)) validation else if (is.null(validation) && rows >= 100) 0.15 else 0
}

fitting_seed <- function(config) {
  seed <- config$tf_random_seed %||% draw_seed()
  in_job(config, "split", function(job) from_chief(job, seed))
}

# These leave R's own random numbers alone.
uniform_numbers <- function(count, seed) {
  c(with_current_graph(NULL, as.array(op_random_uniform(count, seed = seed))))
}

# The rows that are held out were put into files of their own.
split_stream <- function(input) {
  spool <- input$stream$spool
  part <- function(is_held) {
    input$stream$dataset <- spooled_dataset(spool, is_held)
    input$stream$total_rows <- sum(spool$rows[spool$is_held == is_held])
    input
  }
  if (count_rows(part(TRUE)) == 0) abort_argument("{.arg validation} holds out none of the rows.")
  list(training = part(FALSE), rows = count_rows(part(FALSE)), validation = part(TRUE))
}

take_rows <- function(input, rows) {
  for (part in c("features", "response", "variables")) {
    input[[part]] <- lapply(input[[part]], rows_of, rows)
  }
  input$rows <- length(rows)
  input$places <- NULL
  input
}
