# What the explanations share: a table whose own columns can be changed, before any term of the
# formula is computed from them, and predictions as plain numbers.

# Returns a copy of a trained model that writes no files and waits for no other process.
explained_model <- function(object, arg = "object") {
  check_given(object, arg)
  object <- as_loaded_model(object)
  check_estimator(object, arg)
  object <- at_checkpoint(object, NULL)
  config <- state_of(object)$config
  config[c("checkpoints", "train_distribute")] <- list(FALSE, NULL)
  copy_estimator(object, config = config, model_dir = NULL)
}

# Returns the `data` as a list of columns, with its `rows` and the `features`: the names of the
# columns that the model reads. Those of a sparse matrix stay together under the `sparse_key`.
explained_table <- function(object, data, weights) {
  check_given(data)
  if (is_dataset(data) || is_arrow(data)) {
    abort_argument(c(
      "{.arg data} must be in memory.", i = "Read some of its rows into a data frame."
    ))
  }
  state <- state_of(object)
  terms <- state$blueprint$terms
  keys <- feature_keys(object)
  data <- with_positional_names(data, state$model$origin$fitted_on$unnamed_columns, "data")
  if (is_sparse(data) || sparse_key %in% keys) {
    others <- c(state$blueprint$labels$keys, state$model$weight_column$key, all.vars(weights))
    data <- sparse_table(data, c(keys, others), state$blueprint, "data")
  }
  if (is.matrix(data)) data <- matrix_columns(data, "data")
  check_that(data, is.list(data), "a data frame, a named list or a matrix", "data")
  data <- as.list(data)
  names(data) <- as_utf8(names2(data))
  # A term's ready-made column would not follow a change of the columns behind it.
  can_compute <- vapply(terms, function(term) all(as_utf8(term$columns) %in% names(data)), NA)
  data <- data[!names(data) %in% intersect(names(terms)[can_compute], keys)]
  features <- lapply(keys, function(key) {
    if (key == sparse_key) return(colnames(data[[key]]))
    if (key %in% names(data)) key else terms[[key]]$columns
  })
  rows <- common_rows(suppressWarnings(table_features(object, data, "data")))
  if (rows == 0) abort_data("{.arg data} has no rows.")
  list(data = data, rows = rows, features = unique(as_utf8(unlist(features))))
}

is_in_sparse_block <- function(data, name) name %in% colnames(data[[sparse_key]])

own_column <- function(data, name) {
  if (is_in_sparse_block(data, name)) data[[sparse_key]][, name] else data[[name]]
}

with_own_column <- function(data, name, values) {
  if (!is_in_sparse_block(data, name)) return(replace(data, name, list(values)))
  data[[sparse_key]][, name] <- values
  data
}

# Returns the `features` that the user has named, once they are known to be in the `table`.
named_features <- function(features, table) {
  is_valid <- is.character(features) && length(features) > 0 && !anyNA(features) &&
    !anyDuplicated(features)
  check_that(features, is_valid, "distinct names of columns", "features")
  features <- as_utf8(unname(features))
  unknown <- setdiff(features, table$features)
  if (length(unknown) > 0) abort_no_column(unknown, table$features, "The model reads")
  features
}

# Returns the value of the quosure `weights` for each of the table's rows, or NULL.
row_weights <- function(weights, table) {
  values <- evaluate_in_rows(weights, table$data, "weights")
  if (is.null(values)) return(NULL)
  values <- as_plain_columns(list(weights = values))[[1]]
  if (is.logical(values)) values <- as.double(values)
  is_valid <- are_numbers(values) && length(values) == table$rows && all(values >= 0) &&
    any(values > 0)
  check_that(values, is_valid, "a number of at least 0 for each row, and not all 0,", "weights")
  as.double(values)
}

# Evaluates `code`, which reads the same rows many times, and lets each warning through once.
warning_once <- function(code) {
  said <- character()
  withCallingHandlers(code, warning = function(warning) {
    if (conditionMessage(warning) %in% said) tryInvokeRestart("muffleWarning")
    said <<- c(said, conditionMessage(warning))
  })
}

# As lapply(), with a progress bar.
explain_each <- function(x, fn) {
  places <- if (shows_progress()) cli::cli_progress_along(x, "Explaining") else seq_along(x)
  lapply(places, function(i) fn(x[[i]]))
}

# Returns the `type` of prediction that has a response's main numbers, or NULL for a custom model.
main_type <- function(response) names(response$types)[match(response$main_key, response$types)]

# Returns predictions as a matrix with a column for each output, which has a name unless it is the
# only one. Of two classes, the second stands for both unless it `keeps_both_classes`.
predicted_numbers <- function(object, data, type = NULL, eval_time = NULL,
                              keeps_both_classes = FALSE) {
  response <- state_of(object)$model$response
  type <- type %||% main_type(response)
  predicted <- as.list(stats::predict(object, new_data = data, type = type, eval_time = eval_time))
  if (!is.null(eval_time)) {
    chances <- unlist(lapply(predicted$.pred, `[[`, ".pred_survival"))
    return(matrix(chances, ncol = length(eval_time), byrow = TRUE))
  }
  # A model function's integers are the ids of classes, whose mean has no meaning.
  predicted <- Filter(is.double, predicted)
  if (length(predicted) == 0) {
    abort_argument(c(
      "These predictions are not numbers.",
      i = if (!is.null(type)) "Use {.code type = \"{main_type(response)}\"}."
    ))
  }
  prefix <- paste0("^[.]pred", if (identical(type, "link")) "_link", "_?")
  numbers <- do.call(cbind, unname(Map(function(x, name) {
    x <- matrix(x, NROW(x), prod(dim(x)[-1]))
    `colnames<-`(x, if (ncol(x) == 1) name else paste0(name, "[", seq_len(ncol(x)), "]"))
  }, predicted, sub(prefix, "", names(predicted)))))
  if (ncol(numbers) == 1) return(unname(numbers))
  has_one_event <- identical(type, "prob") && "logistic" %in% response$keys
  if (has_one_event && !keeps_both_classes) numbers[, 2, drop = FALSE] else numbers
}
