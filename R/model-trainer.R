# A trainer keeps its weights and trains through an estimator of its own.

new_trainer_model <- function(config, trainer_state) {
  model <- new_model(
    c("tenterhook_trainer_model", "tenterhook_custom_model"), model_fn = config$model,
    config = config, trainer_state = trainer_state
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
  is_training <- .Call(cpp_variable, constant(TRUE), "is_training", "local")
  notes <- the$graph$.notes
  notes$training <- is_training
  features <- new_features(batch_features(batch))
  parts <- model$model_fn(features, batch_targets(batch)$labels, is_training)
  check_model_parts(parts)
  summaries <- if (isTRUE(config$save_summary_steps > 0)) {
    summary_forwarder(model$trainer_state, config$save_summary_steps)
  }
  feed <- if (!is.null(parts[["feed"]])) list(feed = hook_feed(parts[["feed"]]))
  spec <- estimator_spec(
    batch$mode,
    loss = parts[["loss"]], train_op = parts[["train_op"]], training_hooks = c(feed, summaries)
  )
  discover_required_values(batch, spec)
  spec
}

check_model_parts <- function(parts) {
  needed <- c("loss", "train_op")
  if (!is.list(parts) || is.object(parts) || !all(needed %in% names(drop_null(parts)))) {
    abort_argument("{.arg model} must return a list of {.field {needed}}, not {describe(parts)}.")
  }
  unknown <- setdiff(names(parts), c(needed, "feed"))
  if (length(unknown) > 0) {
    abort_argument("{.arg model} returned the unknown element{?s} {.val {unknown}}.")
  }
  check_function(parts[["feed"]], character(), allow_null = TRUE, arg = "feed")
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
