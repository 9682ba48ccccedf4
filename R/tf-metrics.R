tf_metrics_members <- function() {
  # These two take predicted classes, so that anything but 0 is positive.
  of_classes <- function(metric) {
    force(metric)
    function(y_true, y_pred, weights) metric(y_true, cast_to(y_pred, "bool"), weights = weights)
  }
  scoring <- list(
    accuracy = metric_accuracy, mean_absolute_error = metric_mean_absolute_error,
    mean_squared_error = metric_mean_squared_error, precision = of_classes(metric_precision),
    recall = of_classes(metric_recall), root_mean_squared_error = metric_root_mean_squared_error
  )
  c(lapply(scoring, tf_scoring_metric), auc = tf_auc, mean = tf_mean_metric)
}

tf_scoring_metric <- function(metric) {
  force(metric)
  function(labels, predictions, weights = NULL, metrics_collections = NULL,
           updates_collections = NULL, name = NULL) {
    inputs <- tf_scoring_inputs(labels, predictions, weights)
    made <- metric(inputs$y_true, inputs$y_pred, inputs$weights)
    publish_metric(made, metrics_collections, updates_collections, name)
  }
}

tf_mean_metric <- function(values, weights = NULL, metrics_collections = NULL,
                           updates_collections = NULL, name = NULL) {
  made <- metric_mean(tf_operand(values), from_nested_lists(weights))
  publish_metric(made, metrics_collections, updates_collections, name)
}

tf_auc <- function(labels, predictions, weights = NULL, num_thresholds = 200,
                   metrics_collections = NULL, updates_collections = NULL, curve = "ROC",
                   name = NULL, summation_method = "trapezoidal", thresholds = NULL) {
  inputs <- tf_scoring_inputs(labels, predictions, weights)
  check_unavailable(summation_method, "other rule than trapezoids", "trapezoidal")
  check_unavailable(thresholds, "choice of thresholds")
  made <- metric_auc(inputs$y_true, inputs$y_pred, num_thresholds, curve, inputs$weights)
  publish_metric(made, metrics_collections, updates_collections, name)
}

publish_metric <- function(metric, metrics_collections, updates_collections, name) {
  check_string(name, allow_null = TRUE)
  if (!is.null(name)) {
    named(metric$value, paste0(name, "/value"))
    named(metric$update, paste0(name, "/update_op"))
  }
  add_to_collections(metrics_collections, metric$value)
  add_to_collections(updates_collections, metric$update)
  attr(metric$update, "metric_value") <- metric$value
  metric
}

# In TensorFlow a metric's update has its value, and scripts summarise that to watch it in training.
as_running_value <- function(x) {
  value <- attr(x, "metric_value")
  if (is.null(value)) return(x)
  add_to_collections("update_ops", x)
  value
}
