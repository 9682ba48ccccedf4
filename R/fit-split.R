# Which rows fit() trains on, and which it validates on.

# Returns the `training` input with its number of `rows`, and the `validation` one or NULL.
split_for_validation <- function(state, input, rows, validation) {
  if (is.list(validation) || is_dataset(validation)) {
    return(list(training = input, rows = rows, validation = given_validation(input, validation)))
  }
  share <- validation %||% (0.15 * (rows >= 100))
  if (share == 0) return(list(training = input, rows = rows))
  if (floor(share * rows) < if (is_stream(input)) 2 else 1) {
    abort_argument("{.arg validation} holds out none of the {rows} rows.")
  }
  seed <- state$config$tf_random_seed %||% draw_seed()
  seed <- in_job(state$config, "split", function(job) from_chief(job, seed))
  noise <- function(count) with_current_graph(NULL, as.array(op_random_uniform(count, seed = seed)))
  if (is_stream(input)) return(split_stream(input, rows, share, phase = c(noise(1))))
  labels <- input$response[[1]]
  # Every so many rows are held out, from a random order within each class.
  classes <- if (state$model$response$has_classes) match(labels, unique(labels))
  ordered <- order(classes[seq_len(rows)] %||% integer(rows), noise(rows))
  is_held <- diff(floor(share * (0:rows))) > 0
  list(
    training = take_rows(input, sort(ordered[!is_held])), rows = sum(!is_held),
    validation = take_rows(input, sort(ordered[is_held]))
  )
}

given_validation <- function(input, data) {
  table_input(data, names(input$features), names(input$response), input$terms, "validation")
}

split_stream <- function(input, rows, share, phase) {
  part <- function(is_held) {
    input$stream$hold_out <- list(share = share, phase = phase, is_held = is_held)
    input
  }
  list(training = part(FALSE), rows = ceiling(rows * (1 - share)), validation = part(TRUE))
}

take_rows <- function(input, rows) {
  for (part in c("features", "response", "variables")) {
    input[[part]] <- lapply(input[[part]], rows_of, rows)
  }
  input$rows <- length(rows)
  input
}
