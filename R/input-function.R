#' Feed arrays to an estimator
#'
#' Like [input_fn()], for features that are a named list of arrays.
#'
#' @param x A named list of vectors, matrices or arrays, whose first dimension is the row.
#' @param y The response, as one of those, or `NULL`.
#' @param shuffle A flag, or `NULL` to shuffle for training and evaluation.
#' @inheritParams input_fn
#' @inherit input_fn return
#' @examples
#' numpy_input_fn(list(x = as.matrix(iris[1:4])), iris$Species, batch_size = 16)
#' @export
numpy_input_fn <- function(x, y = NULL, batch_size = 128, num_epochs = 1, shuffle = NULL,
                           queue_capacity = 1000, num_threads = 1) {
  check_given(x)
  if (is.array(x)) x <- list(x = x)
  check_named_list(x)
  if (is.list(y) && length(y) == 1) y <- y[[1]]
  response <- if (!is.null(y)) utils::tail(make.unique(c(names(x), "y")), 1)
  columns <- c(as.list(x), stats::setNames(drop_null(list(y)), response))
  do.call(input_fn, list(
    columns, names(x), response, batch_size = batch_size, shuffle = shuffle %||% "auto",
    num_epochs = num_epochs, queue_capacity = queue_capacity, num_threads = num_threads
  ))
}

# The description of an input, from an input function, a function that returns one, or a function
# that returns a batch.
resolve_input <- function(input_fn, estimator, arg = caller_arg(input_fn)) {
  check_given(input_fn, arg)
  if (!is.function(input_fn)) {
    abort_argument(c(
      "{.arg {arg}} must be a function from {.fn input_fn}, not {describe(input_fn)}.",
      i = if (is.data.frame(input_fn) || is_dataset(input_fn) || is_arrow(input_fn)) {
        "Wrap the data: {.code input_fn(data, features = ...)}."
      }
    ))
  }
  call_input <- function(fn) {
    with_current_graph(NULL, if (length(formals(fn)) == 0) fn() else fn(estimator))
  }
  input <- call_input(input_fn)
  if (is.function(input)) input <- call_input(input)
  if (inherits(input, "tenterhook_input")) input else repeated_batch(input, arg)
}

repeated_batch <- function(batch, arg) {
  if (!is.list(batch) || is.object(batch) || length(batch) == 0) {
    abort_argument("{.arg {arg}} must return what {.fn input_fn} makes, or a list of features and
                    labels, not {describe(batch)}.")
  }
  is_pair <- length(batch) <= 2 &&
    all(names2(batch) == "" | names2(batch) %in% c("features", "labels"))
  if (!is_pair) batch <- list(batch)
  if (identical(names(batch)[1], "labels")) batch <- rev(batch)
  plain <- function(x) if (is_tensor(x)) as.array(x) else x
  features <- if (is.list(batch[[1]])) lapply(batch[[1]], plain) else list(x = plain(batch[[1]]))
  check_named_list(features)
  labels <- if (length(batch) == 2) plain(batch[[2]])
  input <- new_input(features, drop_null(list(labels = labels)))
  input$batch_size <- max(input$rows, 1)
  input$num_epochs <- NULL
  input$is_one_batch <- TRUE
  input
}

# An input from a formula also has `terms` and `variables`, as in R/input-term.R, and one from a
# dataset has a `stream`, as in R/input-stream.R.
new_input <- function(features, response = list(), batch_size = 512, shuffle = FALSE,
                      num_epochs = 1) {
  if (length(features) == 0) abort_argument("{.arg features} must select at least one column.")
  names(features) <- as_utf8(names(features))
  structure(
    list(
      features = as_plain_columns(features), response = as_plain_response(response),
      rows = common_rows(c(features, response)), batch_size = batch_size, shuffle = shuffle,
      num_epochs = num_epochs
    ),
    class = "tenterhook_input"
  )
}
