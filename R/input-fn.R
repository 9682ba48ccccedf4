#' Feed a table to an estimator
#'
#' An input function tells [train()] which columns a model gets, and how the rows are cut into
#' batches. An epoch is one pass over all the rows. Your data is never changed. Batches run on
#' across epochs, so only the very last may be short. [predict()][predict.tenterhook_estimator]
#' reads each row once and in order, whatever `shuffle` and `num_epochs` say.
#'
#' A column may be a matrix or an array whose first dimension is the row, or a list with a vector
#' for each row. Doubles reach the model as float32. A factor becomes the position of its label,
#' from 0, among the levels that the model first saw, so reordered levels mean the same. Dates and
#' times become the numbers that R stores: days or seconds since 1970. A model that was trained on
#' dates refuses times, and the reverse. It converts a `difftime` to the units that it first saw. A
#' column of any other class is converted by its own `as.double()` or `as.character()`, and
#' `is.na()` says what is missing in it. A matrix column with names is matched by them. As a
#' category, a whole number is the same whether it is an integer, a double or text.
#'
#' A raw vector, matrix or array holds numbers from 0 to 255, which reach the model as doubles do.
#' A table keeps them at a byte each until a batch is gathered, so give images that way and rescale
#' them in the model, or with the `normalizer_fn` of [column_numeric()]. R does no arithmetic on
#' bytes, so a formula's term needs `as.double()`. A feature's byte that is read as a category is
#' the hexadecimal text that `as.character()` gives.
#'
#' A table that is shuffled or repeated is copied once, into rows. If that copy would take more than
#' half of the memory that the table leaves, each batch is gathered from your columns instead, which
#' is slower and gives the same result.
#'
#' In place of an `input_fn()`, you can give `train()`, `evaluate()` or `predict()` a function of
#' your own that returns `list(features, labels)`, as R values or eager tensors. Its result is one
#' batch, which training repeats without end.
#'
#' @section Formulas:
#' Each term is a column, or a call such as `log(x)` that reads at least one column. `.` stands for
#' the other columns, and `-` leaves one out. `- 1` is an error.
#'
#' An interaction (`a:b`, `a * b`) is one numeric feature, under the name `a:b`, with the columns
#' that `lm()` would make for it. A canned model adds each `offset()` to its linear predictor.
#'
#' A term that is a call of `scale()`, `poly()`, `ns()` or `bs()` keeps what it took from the
#' model's first training input. Any other code is run anew on the rows at hand, so training warns
#' of a term such as `I(x - mean(x))` or `cut(x, 3)`, which would mean something else on new data.
#' Random effects, smooths and strata are errors.
#'
#' A model keeps the variables and functions that its formula names, and none of its caller's
#' others. Its directory holds a term if that calls only arithmetic and common functions, such as
#' `log()`, `factor()`, `ifelse()`, `poly()` and `splines::ns()`. After [load_estimator()], new data
#' must have the column of any other term, under the term's text.
#'
#' @section Streams:
#' A dataset, such as [csv_dataset()] or [Arrow][arrow-datasets] makes, is read a piece at a time.
#' Its rows are shuffled only within each stretch of `shuffle_buffer` rows, and files of CSV or
#' TFRecord are taken in a new order in each epoch, so a large file that is sorted should be
#' shuffled beforehand.
#'
#' A formula's terms are computed for each piece, and `scale()` and its like learn from the first
#' 1,000 rows. What must be known of all the rows costs a first pass: vocabularies that are learned,
#' the labels of a character response, the levels of `factor(x)`, and the longest row of a list.
#'
#' @param object A data frame, a named list of columns, a matrix with column names, a dataset,
#'   or a formula such as `y ~ a + log(b)` or `y ~ . - id`.
#' @param features,response
#'   <[`tidy-select`][tidyselect::language]> The columns to use. `response` may be
#'   `NULL` for prediction, and several response columns become a matrix.
#' @param data A data frame, list, matrix, sparse matrix or dataset in which to find the formula's
#'   variables.
#' @param batch_size A whole number of rows.
#' @param shuffle `TRUE`, `FALSE`, or `"auto"`, which shuffles for training and
#'   evaluation. Each epoch is a new permutation.
#' @param num_epochs A whole number of passes over the data, or `NULL` for no end.
#' @param drop_remainder A flag: whether training and evaluation leave out a batch of fewer than
#'   `batch_size` rows. Prediction always gives every row.
#' @param queue_capacity,num_threads Whole numbers that tune TensorFlow's queues.
#'   They have no effect here, and say so once if they are set.
#' @param shuffle_buffer For a dataset, a whole number: how many rows are shuffled together. They
#'   are fewer if so many would take more than 256 MB.
#' @param ... For a formula, a matrix or a dataset, the arguments of the other methods.
#' @returns A function to pass to [train()], [evaluate()] or `predict()`.
#' @examples
#' input_fn(mtcars, features = c(wt, hp), response = mpg, batch_size = 8)
#' input_fn(Species ~ ., data = iris, num_epochs = 10)
#' @export
input_fn <- function(object, ...) UseMethod("input_fn")

#' @export
input_fn.default <- function(object, ...) {
  if (is_arrow(object)) return(input_fn(from_arrow(object), ...))
  abort_must_be(object, "a data frame, a list, a matrix, a dataset or a formula", "object")
}

#' @rdname input_fn
#' @export
input_fn.data.frame <- function(object, features, response = NULL, batch_size = 128,
                                shuffle = "auto", num_epochs = 1, queue_capacity = 1000,
                                num_threads = 1, ...,
                                drop_remainder = FALSE) {
  check_dots_unused(...)
  if (missing(features)) abort_argument("{.arg features} must select the model's columns.")
  check_size(batch_size)
  if (!identical(shuffle, "auto")) {
    check_that(shuffle, isTRUE(shuffle) || isFALSE(shuffle), '"auto", `TRUE` or `FALSE`', "shuffle")
  }
  check_count(num_epochs, allow_null = TRUE)
  check_flag(drop_remainder)
  check_count(queue_capacity)
  check_count(num_threads)
  note_no_effect(queue_capacity, 1000)
  note_no_effect(num_threads, 1)

  columns <- as.list(object)
  features <- select_columns(rlang::enquo(features), columns, "features")
  response <- select_columns(rlang::enquo(response), columns, "response")
  input <- new_input(features, response, batch_size, !isFALSE(shuffle), num_epochs)
  if (drop_remainder) input$drop_remainder <- TRUE
  as_input_fn(input)
}

#' @rdname input_fn
#' @export
input_fn.list <- input_fn.data.frame

#' @rdname input_fn
#' @export
input_fn.matrix <- function(object, ...) input_fn(matrix_columns(object, "object"), ...)

#' @rdname input_fn
#' @export
input_fn.tenterhook_dataset <- function(object, ..., shuffle_buffer = 10000) {
  input <- input_fn(object$.sample$data, ...)(NULL)
  as_input_fn(with_stream(input, object, if (!missing(shuffle_buffer)) shuffle_buffer))
}

#' @rdname input_fn
#' @export
input_fn.formula <- function(object, data, ...) {
  if (missing(data)) abort_argument("A formula needs {.arg data}.")
  data <- from_arrow(data, "data")
  dataset <- if (is_dataset(data)) data
  if (!is.null(dataset)) data <- dataset$.sample$data
  if (is.matrix(data)) data <- matrix_columns(data, "data")
  if (is_sparse(data)) data <- formula_table(object, data)
  check_that(data, is.list(data), "a data frame, a list, a matrix or a dataset", "data")
  codes <- substitute(list(...))
  drops_response <- "response" %in% names(codes)
  if ("features" %in% names(codes) || !is.null(codes[["response"]])) {
    abort_argument("With a formula, don't also give {.arg features} or {.arg response}.")
  }
  settings <- rlang::list2(...)
  parts <- formula_columns(object, as.list(data), length(object) == 3 && !drops_response)
  columns <- c(parts$features, parts$response[!names(parts$response) %in% names(parts$features)])
  selections <- list(columns, names(parts$features), names(parts$response))
  is_ours <- names2(settings) %in% c("response", if (!is.null(dataset)) "shuffle_buffer")
  input <- do.call(input_fn, c(selections, settings[!is_ours]))(NULL)
  input$terms <- parts$terms
  input$variables <- parts$variables
  as_input_fn(if (is.null(dataset)) input else with_stream(input, dataset, settings$shuffle_buffer))
}

# The input, in order, of a table or a dataset that has some columns or what `terms` make them from.
table_input <- function(data, features, response, terms, arg) {
  columns <- if (is_dataset(data)) data$.sample$data else as.list(data)
  take <- function(keys) table_columns(as.character(keys), columns, terms, arg)
  input <- new_input(take(features), take(response))
  if (!is_dataset(data)) return(input)
  input$terms <- terms[setdiff(names(terms), names(columns))]
  input$variables <- columns
  with_stream(input, data)
}

as_input_fn <- function(input) {
  force(input)
  structure(function(estimator) input, class = c("tenterhook_input_fn", "function"))
}

# Returns the input as one that gives every row once, in order.
one_pass <- function(input, batch_size = input$batch_size) {
  input[c("batch_size", "num_epochs")] <- list(batch_size, 1)
  input$shuffle <- input$drop_remainder <- FALSE
  input
}

# The number of batches, or Inf if that is endless or unknown.
count_batches <- function(input) {
  if (is_stream(input)) return(Inf)
  whole <- if (isTRUE(input$drop_remainder)) floor else ceiling
  if (isTRUE(input$separates_epochs)) {
    return(whole(input$rows / input$batch_size) * input$num_epochs)
  }
  whole(input$rows * (input$num_epochs %||% Inf) / input$batch_size)
}

#' @export
print.tenterhook_input_fn <- function(x, ...) {
  input <- x(NULL)
  print_summary("input function", format_settings(list(
    rows = if (is_stream(input)) "streamed" else format_count(input$rows),
    features = names(input$features),
    response = if (length(input$response) > 0) names(input$response),
    batch_size = input$batch_size, epochs = input$num_epochs %||% "endless",
    shuffle = input$shuffle,
    shuffle_buffer = if (input$shuffle) input$stream$shuffle_buffer
  )))
  invisible(x)
}
