# A trainer keeps its weights and trains through an estimator of its own.

new_trainer_model <- function(config, trainer_state) {
  model <- new_model(
    c("tenterhook_trainer_model", "tenterhook_custom_model"), model_fn = config$model,
    config = config, trainer_state = trainer_state, response = model_fn_response()
  )
  settings <- config$config
  if (is.null(config$model_dir)) settings$checkpoints <- FALSE
  object <- new_estimator(model, list(model_dir = config$model_dir, config = settings), NULL)
  state <- state_of(object)
  state$series <- config$model_name %||% default_series
  object
}

#' @rawNamespace S3method(build_spec, tenterhook_trainer_model, build_trainer_spec)
build_trainer_spec <- function(model, batch, config) {
  trains <- batch$mode == "train"
  is_training <- if (trains) .Call(cpp_variable, constant(TRUE), "is_training", "local") else FALSE
  notes <- the$graph$.notes
  notes$training <- is_training
  features <- new_features(batch_features(batch))
  parts <- model$model_fn(features, custom_labels(batch), is_training)
  check_model_parts(parts, batch$mode)
  summaries <- if (trains && isTRUE(config$save_summary_steps > 0)) {
    summary_forwarder(model$trainer_state, config$save_summary_steps)
  }
  feed <- if (!is.null(parts[["feed"]])) list(feed = hook_feed(parts[["feed"]]))
  step <- if (trains && !is.null(parts[["run_step"]])) own_step_hook(parts[["run_step"]], config)
  spec <- estimator_spec(
    batch$mode, predictions = parts[["predictions"]], loss = parts[["loss"]],
    train_op = parts[["train_op"]] %||% op_group(), eval_metric_ops = parts[["metrics"]],
    training_hooks = c(feed, summaries, step), evaluation_hooks = feed, prediction_hooks = feed
  )
  discover_required_values(batch, spec)
  spec
}

check_model_parts <- function(parts, mode) {
  given <- if (is_bare_list(parts)) names(drop_null(parts))
  needed <- switch(mode,
    train = c("loss", if (!"run_step" %in% given) "train_op"), eval = "loss", infer = "predictions"
  )
  if (!all(needed %in% given)) {
    abort_argument("{.arg model} must return a list of {.field {needed}}, not {describe(parts)}.")
  }
  unknown <- setdiff(
    names(parts), c("loss", "train_op", "feed", "predictions", "metrics", "run_step")
  )
  if (length(unknown) > 0) {
    abort_argument("{.arg model} returned the unknown element{?s} {.val {unknown}}.")
  }
  check_at_most_one(
    parts[["train_op"]], parts[["run_step"]], x_arg = "train_op", y_arg = "run_step"
  )
  check_function(parts[["feed"]], character(), allow_null = TRUE, arg = "feed")
  check_function(parts[["run_step"]], "session", allow_null = TRUE, arg = "run_step")
}

# The model's own step runs after every other `before_run`, and the loop's plan then gives the loss.
own_step_hook <- function(run_step, config) {
  if (!is.null(config$train_distribute)) {
    abort_as("unavailable", "A model with its own {.field run_step} can't train on replicas.")
  }
  list(run_step = session_run_hook(before_run = function(context) {
    run_step(context$session)
    NULL
  }))
}

# A trainer loads only when it is told to, and only before it first trains.
#' @rawNamespace S3method(take_up_weights, tenterhook_trainer_model, take_up_trainer_weights)
take_up_trainer_weights <- function(model, object) {
  config <- model$config
  if (!config$is_load || trained_steps(object) > 0) return(invisible())
  name <- config$model_name
  is_one_checkpoint <- !is.null(name) &&
    file.exists(file.path(config$model_dir, paste0(name, ".index"))) &&
    length(.Call(cpp_list_checkpoints, config$model_dir, name)) == 0
  loaded <- if (is_one_checkpoint) {
    load_checkpoint(file.path(config$model_dir, name))
  } else {
    load_checkpoint(config$model_dir, series = name)
  }
  state <- state_of(object)
  state$series <- loaded$series
  adopt_checkpoint(object, loaded)
  inform_user("Loaded the checkpoint {.path {loaded$prefix}}.")
}
