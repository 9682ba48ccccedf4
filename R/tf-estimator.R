tf_estimator_members <- function() {
  list(
    EstimatorSpec = tf_estimator_spec, ModeKeys = c(mode_keys()),
    RunConfig = function(...) run_config(...)
  )
}

tf_estimator_spec <- function(mode, predictions = NULL, loss = NULL, train_op = NULL,
                              eval_metric_ops = NULL, export_outputs = NULL,
                              training_chief_hooks = NULL, training_hooks = NULL, scaffold = NULL,
                              evaluation_hooks = NULL, prediction_hooks = NULL) {
  check_unavailable(export_outputs, "choice of what is exported")
  check_unavailable(scaffold, "scaffold in a spec")
  estimator_spec(
    mode, predictions, loss, train_op, eval_metric_ops, training_hooks, evaluation_hooks,
    prediction_hooks, training_chief_hooks
  )
}

tf_input_layer <- function(features, feature_columns, weight_collections = NULL, trainable = TRUE) {
  check_given(features)
  input_layer(features, feature_columns, weight_collections, trainable)
}

# Scripts call these to get TensorFlow 1's graphs out of TensorFlow 2.
tf_version_switch <- function() {
  inform_once("version_switch", "There is nothing to disable: a model function builds a graph.")
  invisible()
}
