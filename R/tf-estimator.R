tf_estimator_members <- function() {
  list(
    EstimatorSpec = tf_estimator_spec,
    EvalSpec = tf_eval_spec,
    ModeKeys = c(mode_keys()),
    RunConfig = function(...) run_config(...),
    TrainSpec = function(input_fn, max_steps = NULL, hooks = NULL) {
      train_spec(input_fn, max_steps, hooks)
    },
    export = tf_export_members(),
    train_and_evaluate = function(estimator, train_spec, eval_spec) {
      train_and_evaluate(estimator, train_spec, eval_spec)
    }
  )
}

tf_estimator_spec <- function(mode, predictions = NULL, loss = NULL, train_op = NULL,
                              eval_metric_ops = NULL, export_outputs = NULL,
                              training_chief_hooks = NULL, training_hooks = NULL, scaffold = NULL,
                              evaluation_hooks = NULL, prediction_hooks = NULL) {
  check_unavailable(scaffold, "scaffold in a spec")
  estimator_spec(
    mode, predictions, loss, train_op, eval_metric_ops, training_hooks, evaluation_hooks,
    prediction_hooks, training_chief_hooks, export_outputs = export_outputs
  )
}

# Scripts call these to get TensorFlow 1's graphs out of TensorFlow 2.
tf_version_switch <- function() {
  inform_once("version_switch", "There is nothing to disable: a model function builds a graph.")
  invisible()
}

tf_eval_spec <- function(input_fn, steps = 100, name = NULL, hooks = NULL, exporters = NULL,
                         start_delay_secs = 120, throttle_secs = 600) {
  if (missing(start_delay_secs)) {
    return(eval_spec(input_fn, steps, name, hooks, exporters, throttle_secs = throttle_secs))
  }
  eval_spec(input_fn, steps, name, hooks, exporters, start_delay_secs, throttle_secs)
}
