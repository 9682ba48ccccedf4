#' Streaming metrics
#'
#' A metric keeps running totals, so its value covers every batch that it has
#' seen. Pass metrics to [estimator_spec()] as `eval_metric_ops`. In a session of
#' your own, run `metric$update` for each batch and then `metric$value`. A ratio
#' with nothing in its denominator is 0.
#'
#' `metric_accuracy()` compares predictions with labels as they are. The binary
#' form first compares probabilities with `threshold`, and the categorical forms
#' first take the class with the highest score.
#'
#' @inheritParams loss_mean_squared_error
#' @param values A tensor or numeric value.
#' @param threshold A number: predictions above it count as positive.
#' @param num_thresholds A whole number: at how many evenly spaced probabilities
#'   the curve is measured.
#' @param curve A string: `"ROC"`, or `"PR"` for precision against recall.
#' @returns A list of `value`, a scalar tensor, and `update`, an operation.
#' @examples
#' graph <- new_graph()
#' average <- with_graph(graph, metric_mean(placeholder(shape = NA, name = "x")))
#' session <- new_session(graph)
#' for (batch in list(c(1, 2), c(3, 4, 5))) session$run(average$update, list(x = batch))
#' session$run(average$value)
#'
#' truth <- c(0, 1, 1, 0)
#' score <- c(0.1, 0.8, 0.4, 0.3)
#' graph <- new_graph()
#' metrics <- with_graph(graph, list(
#'   sum = metric_sum(score), mse = metric_mean_squared_error(truth, score),
#'   rmse = metric_root_mean_squared_error(truth, score),
#'   mae = metric_mean_absolute_error(truth, score),
#'   precision = metric_precision(truth, score), recall = metric_recall(truth, score),
#'   auc = metric_auc(truth, score), accuracy = metric_accuracy(truth, round(score)),
#'   binary = metric_binary_accuracy(truth, score),
#'   one_hot = metric_categorical_accuracy(cbind(1 - truth, truth), cbind(1 - score, score)),
#'   sparse = metric_sparse_categorical_accuracy(truth, cbind(1 - score, score))
#' ))
#' session <- new_session(graph)
#' invisible(session$run(lapply(metrics, function(metric) metric$update)))
#' unlist(session$run(lapply(metrics, function(metric) metric$value)))
#' @export
metric_mean <- function(values, weights = NULL) value_metric("mean", values, weights)

#' @rdname metric_mean
#' @export
metric_sum <- function(values, weights = NULL) value_metric("sum", values, weights)

#' @rdname metric_mean
#' @export
metric_mean_squared_error <- function(y_true, y_pred, weights = NULL) {
  metric_mean(example_losses("squared_error", y_true, y_pred, NULL), weights)
}

#' @rdname metric_mean
#' @export
metric_root_mean_squared_error <- function(y_true, y_pred, weights = NULL) {
  metric <- metric_mean_squared_error(y_true, y_pred, weights)
  metric$value <- op_sqrt(metric$value)
  metric
}

#' @rdname metric_mean
#' @export
metric_mean_absolute_error <- function(y_true, y_pred, weights = NULL) {
  metric_mean(example_losses("absolute_error", y_true, y_pred, NULL), weights)
}

#' @rdname metric_mean
#' @export
metric_accuracy <- function(y_true, y_pred, weights = NULL) {
  scoring_metric("accuracy", y_true, y_pred, weights)
}

#' @rdname metric_mean
#' @export
metric_binary_accuracy <- function(y_true, y_pred, threshold = 0.5, weights = NULL) {
  check_number(threshold)
  metric_accuracy(y_true, as_tensor(y_pred, beside = y_true) > threshold, weights)
}

#' @rdname metric_mean
#' @export
metric_categorical_accuracy <- function(y_true, y_pred, weights = NULL) {
  inputs <- scoring_inputs(y_true, y_pred, weights)
  shapes <- lapply(inputs[c("y_true", "y_pred")], dim)
  if (diff(lengths(shapes)) != 0 || any(shapes$y_true != shapes$y_pred, na.rm = TRUE)) {
    abort_argument("{.arg y_true} has shape {format_shape(shapes$y_true)}, but {.arg y_pred} has
                    {format_shape(shapes$y_pred)}.")
  }
  metric_sparse_categorical_accuracy(op_argmax(inputs$y_true, -1), inputs$y_pred, weights)
}

#' @rdname metric_mean
#' @export
metric_sparse_categorical_accuracy <- function(y_true, y_pred, weights = NULL) {
  inputs <- scoring_inputs(y_true, y_pred, weights)
  ids <- .Call(cpp_class_ids, inputs$y_true, inputs$y_pred)
  metric_accuracy(ids, op_argmax(inputs$y_pred, -1), weights)
}

#' @rdname metric_mean
#' @export
metric_precision <- function(y_true, y_pred, threshold = 0.5, weights = NULL) {
  check_number(threshold)
  scoring_metric("precision", y_true, y_pred, weights, threshold = threshold)
}

#' @rdname metric_mean
#' @export
metric_recall <- function(y_true, y_pred, threshold = 0.5, weights = NULL) {
  check_number(threshold)
  scoring_metric("recall", y_true, y_pred, weights, threshold = threshold)
}

#' @rdname metric_mean
#' @export
metric_auc <- function(y_true, y_pred, num_thresholds = 200, curve = "ROC", weights = NULL) {
  check_count(num_thresholds, min = 2, max = 1e5)
  check_choice(curve, c("ROC", "PR"))
  scoring_metric("auc", y_true, y_pred, weights, thresholds = I(num_thresholds), curve = curve)
}

value_metric <- function(kind, values, weights) {
  values <- as_tensor(values, beside = weights)
  if (!is.null(weights)) weights <- as_tensor(weights, beside = values)
  new_metric(.Call(cpp_metric, new_recipe("metric", kind), NULL, values, weights))
}

scoring_metric <- function(kind, y_true, y_pred, weights, ...) {
  inputs <- scoring_inputs(y_true, y_pred, weights)
  recipe <- new_recipe("metric", kind, ...)
  new_metric(.Call(cpp_metric, recipe, inputs$y_true, inputs$y_pred, inputs$weights))
}

new_metric <- function(parts) structure(parts, class = "tenterhook_metric")

#' @export
print.tenterhook_metric <- function(x, ...) {
  print_summary("streaming metric", vapply(x, format, character(1)))
  invisible(x)
}
