#' Predict with an estimator
#'
#' Gives one prediction for each row of the input, in the input's order. A row with
#' a missing value that has no `default_value` predicts `NA`, with one warning.
#'
#' | Model | Keys |
#' |---|---|
#' | Regressor | `predictions` |
#' | Two classes | `logits`, `logistic`, `probabilities`, `class_ids` (from 0), `classes` |
#' | More classes | `logits`, `probabilities`, `class_ids`, `classes` |
#' | Custom | The names of the spec's `predictions` |
#'
#' @param object A trained estimator.
#' @param input_fn A function from [input_fn()].
#' @param checkpoint_path A string: a checkpoint's prefix, or a directory whose newest
#'   checkpoint is used instead of the model's own weights, which stay as they are.
#' @param predict_keys A character vector of the keys to return. The default is all
#'   that the model has.
#' @param hooks A hook, a list of hooks, or `NULL`. They run once for each batch.
#' @param as_iterable Reserved for streaming. Must be `FALSE` in this version.
#' @param simplify A flag: `TRUE` for a tibble, `FALSE` for a list.
#' @param yield_single_examples A flag: `TRUE` for an element for each row, `FALSE`
#'   for one for each batch.
#' @param ... Not used.
#' @returns A tibble with a list column for each key, whose cells are arrays: use
#'   `unlist()` or `do.call(rbind, ...)` on a column. With `simplify = FALSE`, a list
#'   with a named list for each row.
#' @examples
#' model <- linear_classifier(column_numeric(names(iris)[1:4]), n_classes = 3)
#' train(model, input_fn(Species ~ ., data = iris, batch_size = 16, num_epochs = 50))
#' predictions <- predict(model, input_fn(iris[c(1, 51, 101), ], features = -Species))
#' predictions
#' do.call(rbind, predictions$probabilities)
#' @export
predict.tenterhook_estimator <- function(object, input_fn, checkpoint_path = NULL,
                                         predict_keys = c("predictions", "classes", "class_ids",
                                                          "logistic", "logits", "probabilities"),
                                         hooks = NULL, as_iterable = FALSE, simplify = TRUE,
                                         yield_single_examples = TRUE, ...) {
  check_dots_unused(...)
  check_unavailable(as_iterable, "streaming predictions", FALSE)
  check_flag(simplify)
  check_flag(yield_single_examples)
  hooks <- as_hook_list(hooks)
  input <- resolve_input(input_fn, object)
  hooks <- wait_for_model(object, hooks)
  object <- at_checkpoint(object, checkpoint_path)

  input$num_epochs <- 1
  input$shuffle <- FALSE
  run <- prepare_run(object, input, "infer")
  if ("history_saver" %in% hook_kinds(c(hooks, run$spec$hooks))) {
    abort_argument("Prediction has no loss for {.fn hook_history_saver} to record.")
  }
  keys <- names(run$spec$predictions)
  if (!missing(predict_keys) && !is.null(predict_keys)) {
    keys <- choose_keys(unlist(predict_keys), keys, object)
  }
  # The keys that are not returned keep their names, for hooks.
  for (key in names(run$spec$predictions)) cpp_graph_alias(run$spec$predictions[[key]], key)
  run$spec$predictions <- run$spec$predictions[keys]
  result <- execute_run(run, cpp_predict, c(hooks, run$spec$hooks))

  arrays <- blank_rows(result$arrays, run$incomplete)
  size <- if (yield_single_examples) 1 else input$batch_size
  cells <- lapply(seq_along(keys), function(i) {
    if (result$rows == 0) return(list())
    split_rows(arrays[[i]], result$rows, size, yield_single_examples, simplify)
  })
  names(cells) <- keys
  if (simplify) return(tibble::new_tibble(cells, nrow = length(cells[[1]])))
  .mapply(list, cells, NULL)
}

canned_keys <- c("predictions", "classes", "class_ids", "logistic", "logits", "probabilities")

# As in tfestimators, a canned model passes over the standard keys that its head lacks.
choose_keys <- function(predict_keys, available, object) {
  check_that(predict_keys, is.character(predict_keys), "a character vector", "predict_keys")
  is_canned <- !inherits(object, "tf_custom_estimator")
  unknown <- setdiff(predict_keys, if (is_canned) canned_keys else available)
  keys <- intersect(available, c(predict_keys, if (is_canned) "predictions"))
  if (length(unknown) > 0 || length(keys) == 0) {
    abort_as("not_found", c(
      "This model has no prediction {.val {if (length(unknown) > 0) unknown else predict_keys}}.",
      i = "Its keys are {.val {available}}."
    ))
  }
  keys
}

blank_rows <- function(arrays, incomplete) {
  rows <- sort(unique(unlist(incomplete)))
  if (length(rows) == 0) return(arrays)
  cli::cli_warn(
    "Predicted `NA` for {length(rows)} row{?s}, first row {rows[[1]]}, because of missing, infinite
     or unseen values in {.var {names(incomplete)}}.",
    class = "tenterhook_warning"
  )
  lapply(arrays, function(x) replace(x, seq_len(NROW(x)) %in% rows, NA))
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
