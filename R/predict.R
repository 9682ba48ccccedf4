#' Predict with an estimator
#'
#' Gives one prediction for each row of the input, in the input's order. A row with
#' a missing value that has no `default_value` predicts `NA`, with one warning.
#'
#' A category that the model does not know gives one warning of class `tenterhook_unknown_values`,
#' unless such values are to be expected: the column has hash buckets or a `default_value`, or most
#' of its values were rare in training. So does an infinite value that is taken as missing. Random
#' ops follow [set.seed()], unless the config has a `tf_random_seed`.
#'
#' | Model | Keys |
#' |---|---|
#' | Regressor | `predictions`; with a link, also `logits` |
#' | Two classes | `logits`, `logistic`, `probabilities`, `class_ids` (from 0), `classes` |
#' | More classes | `logits`, `probabilities`, `class_ids`, `classes` |
#' | Several labels | `logits`, `class_ids` (0 or 1), `probabilities` |
#' | Custom | The names of the spec's `predictions` |
#'
#' @section Prediction intervals:
#' An exact Gaussian fit gives those of `lm()`, for a new row of weight 1. Any other model from
#' [fit()][fit.tenterhook_estimator] gives conformal ones, from its errors on the rows that it held
#' out. Those hold on average over new rows that are like the held-out ones, and with enough rows
#' they follow the size of the prediction. A model that held out too few rows for the `level`, or
#' was trained on afterwards, refuses.
#'
#' @param object A trained estimator.
#' @param input_fn A function from [input_fn()], a data frame or a dataset.
#' @param new_data,newdata A data frame or a dataset, in place of `input_fn`.
#' @param type For a data frame or a dataset, a string: a classifier's `"class"` or `"prob"`, or a
#'   regressor's `"numeric"`. `NULL` takes the first. `"link"` is the linear predictor, with any
#'   offset. A survival model also has `"time"` and `"survival"`; see [families]. `"pred_int"` gives
#'   a regressor's prediction intervals.
#' @param level For `type = "pred_int"`, a number between 0 and 1: the share of new rows that their
#'   intervals should cover.
#' @param eval_time For `type = "survival"`, numbers: the times at which to give each row's curve.
#' @param checkpoint_path A string: a checkpoint's prefix, or a directory whose newest
#'   checkpoint is used instead of the model's own weights, which stay as they are.
#' @param predict_keys A character vector of the keys to return. The default is all
#'   that the model has.
#' @param hooks A hook, a list of hooks, or `NULL`. They run once for each batch.
#' @param as_iterable A flag. `TRUE` returns a function that gives one batch's predictions each
#'   time it is called, or given to [next_batch()], and `NULL` at the end. It keeps the weights as
#'   they are now, and holds no more than a piece of a dataset in memory.
#' @param simplify A flag: `TRUE` for a tibble, `FALSE` for a list.
#' @param yield_single_examples A flag: `TRUE` for an element for each row, `FALSE`
#'   for one for each batch.
#' @param ... Not used.
#' @returns For a data frame, a tibble of `.pred_class`, of `.pred_<level>` or of `.pred`;
#'   of `.pred_link` or `.pred_time`; of `.pred_lower` and `.pred_upper`; or for survival curves of
#'   `.pred`, with a tibble in each cell.
#'   A custom estimator gives `.pred_<key>`. The model's formula computes the features.
#'
#'   For an input function, a tibble with a list column for each key, whose cells are arrays: use
#'   `unlist()` or `do.call(rbind, ...)` on a column. With `simplify = FALSE`, a list
#'   with a named list for each row.
#' @examples
#' model <- linear_classifier(column_numeric(names(iris)[1:4]), n_classes = 3)
#' train(model, input_fn(Species ~ ., data = iris, batch_size = 16, num_epochs = 50))
#' predictions <- predict(model, input_fn(iris[c(1, 51, 101), ], features = -Species))
#' predictions
#' do.call(rbind, predictions$probabilities)
#' predict(model, iris[c(1, 51, 101), ], type = "prob")
#'
#' batches <- predict(model, input_fn(iris, features = -Species), as_iterable = TRUE)
#' while (!is.null(batch <- batches())) print(nrow(batch))
#' @export
predict.tenterhook_estimator <- function(object, input_fn, checkpoint_path = NULL,
                                         predict_keys = c("predictions", "classes", "class_ids",
                                                          "logistic", "logits", "probabilities"),
                                         hooks = NULL, as_iterable = FALSE, simplify = TRUE,
                                         yield_single_examples = TRUE, ..., type = NULL,
                                         new_data = NULL, newdata = NULL, eval_time = NULL,
                                         level = 0.95) {
  check_dots_unused(...)
  check_flag(as_iterable)
  check_flag(simplify)
  check_flag(yield_single_examples)
  hooks <- as_hook_list(hooks)
  keys <- if (!missing(predict_keys)) unlist(predict_keys)
  data <- drop_null(list(if (!missing(input_fn)) input_fn, new_data, newdata))
  if (length(data) != 1) abort_argument("Give one of {.arg input_fn} and {.arg new_data}.")
  data[[1]] <- from_arrow(data[[1]], "new_data")
  is_table <- is_table_like(data[[1]])
  if (is_table && !(is.null(keys) && simplify && yield_single_examples)) {
    abort_argument("For a data frame, only {.arg type} chooses the form of the predictions.")
  }
  if (!is_table && !is.null(type)) abort_argument("{.arg type} needs a data frame.")
  check_suits_type(type, eval_time, level, has_level = !missing(level))
  input <- if (!is_table) resolve_input(data[[1]], object, "input_fn")
  hooks <- wait_for_model(object, hooks)
  object <- at_checkpoint(object, checkpoint_path)
  if (identical(type, "pred_int")) {
    return(predict_intervals(object, data[[1]], level, hooks, as_iterable))
  }
  if (is_table) return(predict_table(object, data[[1]], type, hooks, as_iterable, eval_time))

  present <- function(arrays, rows) {
    as_cells(arrays, rows, if (!yield_single_examples) input$batch_size, simplify)
  }
  if (as_iterable) return(iterate_predictions(object, input, keys, hooks, NULL, present))
  result <- predict_arrays(object, input, keys, hooks)
  present(result$arrays, result$rows)
}

check_suits_type <- function(type, eval_time, level, has_level) {
  if (identical(type, "survival")) {
    check_that(
      eval_time, are_numbers(eval_time) && length(eval_time) > 0, "some times", "eval_time"
    )
  } else if (!is.null(eval_time)) {
    abort_argument("{.arg eval_time} needs {.code type = \"survival\"}.")
  }
  check_number(level, above = 0, below = 1)
  if (has_level && !identical(type, "pred_int")) {
    abort_argument("{.arg level} needs {.code type = \"pred_int\"}.")
  }
}

# A cell for each batch or, with no `batch_size`, for each row.
as_cells <- function(arrays, rows, batch_size, simplify) {
  cells <- lapply(arrays, function(array) {
    if (rows == 0) return(list())
    split_rows(array, rows, batch_size %||% 1, is.null(batch_size), simplify)
  })
  if (simplify) tibble::new_tibble(cells, nrow = length(cells[[1]])) else .mapply(list, cells, NULL)
}

# A run that fetches the chosen `keys`, or all. `split` turns the tensor of a single key into a list
# of tensors to fetch in its place.
prepare_prediction <- function(object, input, keys, hooks, split) {
  input <- one_pass(input)
  run <- prepare_run(object, input, "infer")
  run$hooks <- c(hooks, run$spec$hooks)
  if (any(have_trait(run$hooks, "records_history"))) {
    abort_argument("Prediction has no loss for {.fn hook_history_saver} to record.")
  }
  response <- state_of(object)$model$response
  predictions <- run$spec$predictions
  # The keys that are not returned keep their names, for hooks.
  for (key in names(predictions)) .Call(cpp_graph_alias, predictions[[key]], key)
  if (!is.null(keys)) predictions <- predictions[choose_keys(keys, names(predictions), response)]
  if (!is.null(split)) {
    predictions <- with_graph(run$graph_object, split(predictions[[1]]))
    names(predictions) <- paste0(keys, "/", seq_along(predictions))
  }
  if (!is.null(response$main_key)) {
    main <- run$spec$predictions[[response$main_key]]
    predictions[[overflow_key]] <- with_own_nodes(
      with_graph(run$graph_object, !op_all(op_isfinite(main), 2))
    )
  }
  run$spec$predictions <- predictions
  with_prediction_seed(run, object)
}

# Random ops follow R's seed, unless the config has one. A graph without any leaves R's state alone.
with_prediction_seed <- function(run, object) {
  is_random <- .Call(cpp_draws_random_numbers, run$graph, run$spec$predictions)
  if (is_random && is.null(state_of(object)$config$tf_random_seed)) run$seed <- draw_seed()
  run
}

# The `arrays` of the predictions, and how many `rows` were filled when the run ended.
predict_arrays <- function(object, input, keys = NULL, hooks = list(), split = NULL) {
  run <- prepare_prediction(object, input, keys, hooks, split)
  result <- predict_all(run)
  if (result$rows == 0) {
    empty <- function(tensor) array(numeric(), c(0, dim(tensor)[-1]))
    result$arrays <- lapply(run$spec$predictions, empty)
  }
  filled <- without_gaps(run, result)
  if (length(filled$incomplete) > 0) warn_of_incomplete(filled$incomplete)
  list(arrays = filled$arrays, rows = result$rows)
}

predict_all <- function(run) {
  run <- open_verb(run, as.list(run$hooks))
  with_hooks(run, .Call(cpp_predict, run$verb, takes_all = TRUE))
}

is_table_like <- function(x) is.list(x) || is.matrix(x) || is_dataset(x) || is_sparse(x)

first_rows <- function(x, count) if (NROW(x) == count) x else rows_of(x, seq_len(count))

standard_keys <- c("predictions", "classes", "class_ids", "logistic", "logits", "probabilities")

# As in tfestimators, a response with keys of its own passes over the standard ones that it lacks.
choose_keys <- function(predict_keys, available, response) {
  is_lenient <- !is.null(response$keys)
  check_that(predict_keys, is.character(predict_keys), "a character vector", "predict_keys")
  unknown <- setdiff(predict_keys, c(available, if (is_lenient) standard_keys))
  keys <- intersect(available, predict_keys)
  if (is_lenient && length(keys) == 0) keys <- intersect(available, "predictions")
  if (length(unknown) > 0) abort_no_prediction(unknown, available)
  if (length(keys) == 0) abort_no_prediction(predict_keys, available)
  keys
}

abort_no_prediction <- function(keys, available) {
  abort_as("not_found", c(
    "This model has no prediction {.val {keys}}.", i = "Its keys are {.val {available}}."
  ))
}

# Cuts the first `rows` rows of an array into cells of `size` rows.
split_rows <- function(x, rows, size, drop, classed) {
  if (is.integer(x)) storage.mode(x) <- "double"
  shape <- if (is.array(x)) dim(x)[-1] else if (drop) 1L
  flat <- matrix(x, nrow = NROW(x))
  class <- if (classed) c("tf_prediction", "array")
  lapply(seq(1, rows, by = size), function(first) {
    taken <- first:min(first + size - 1, rows)
    `attributes<-`(flat[taken, ], list(dim = c(if (!drop) length(taken), shape), class = class))
  })
}

#' @export
print.tf_prediction <- function(x, ...) {
  print(unclass(x), ...)
  invisible(x)
}

# Shows the values in a tibble's cells.
#' @rawNamespace S3method(pillar::obj_sum, tf_prediction, summarise_prediction)
summarise_prediction <- function(x) {
  shown <- utils::head(as.vector(unclass(x)), 3)
  if (is.numeric(shown)) shown <- signif(shown, 3)
  toString(c(shown, if (length(x) > 3) "..."))
}
