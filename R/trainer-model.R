# A trainer keeps its weights and trains through an estimator of its own.

new_trainer_model <- function(config, trainer_state) {
  model <- structure(
    list(model_fn = config$model, config = config, trainer_state = trainer_state),
    class = c("tenterhook_trainer_model", "tenterhook_custom_model")
  )
  settings <- config$config
  if (is.null(config$model_dir)) settings$checkpoints <- FALSE
  object <- new_estimator(model, list(model_dir = config$model_dir, config = settings), NULL)
  object$estimator$series <- config$model_name %||% default_series
  object
}

#' @export
build_spec.tenterhook_trainer_model <- function(model, tensors, schema, mode, config) {
  is_training <- cpp_variable(constant(TRUE), "is_training", "local")
  notes <- the$graph$.notes
  notes$training <- is_training
  parts <- model$model_fn(new_features(tensors$features), tensors$labels, is_training)
  check_model_parts(parts)
  summaries <- if (isTRUE(config$save_summary_steps > 0)) {
    summary_forwarder(model$trainer_state, config$save_summary_steps)
  }
  feed <- if (!is.null(parts[["feed"]])) list(feed = hook_feed(parts[["feed"]]))
  estimator_spec(
    mode, loss = parts[["loss"]], train_op = parts[["train_op"]], training_hooks = c(feed, summaries)
  )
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
#' @export
take_up_weights.tenterhook_trainer_model <- function(model, object) {
  config <- model$config
  state <- object$estimator
  if (is.null(config$model_dir) || trained_steps(object) > 0) return(invisible())
  if (!config$is_load) {
    if (state$config$checkpoints) set_checkpoints_aside(config$model_dir, state$series)
    return(invisible())
  }
  prefix <- file.path(config$model_dir, config$model_name)
  loaded <- if (isTRUE(file.exists(paste0(prefix, ".index", recycle0 = TRUE)))) {
    state$series <- series_of(prefix)
    load_checkpoint(prefix)
  } else {
    load_checkpoint(config$model_dir, series = config$model_name)
  }
  adopt_checkpoint(object, loaded)
  inform_user("Loaded the checkpoint {.path {loaded$prefix}}.")
}

series_of <- function(prefixes) sub("-[0-9]+$", "", basename(prefixes))

set_checkpoints_aside <- function(directory, series) {
  files <- list.files(directory, "-[0-9]+[.](index|meta|data-.*)$")
  files <- files[series_of(sub("[.](index|meta|data-[^.]*)$", "", files)) == series]
  # A run that never took a step has nothing worth keeping.
  if (all(startsWith(files, paste0(series, "-0.")))) return(invisible())
  number <- 1
  while (file.exists(folder <- file.path(directory, paste0("earlier-", number)))) {
    number <- number + 1
  }
  is_moved <- suppressWarnings(
    dir.create(folder) && all(file.rename(file.path(directory, files), file.path(folder, files)))
  )
  if (!is_moved) abort_as("io", "Can't move the earlier checkpoints to {.path {folder}}.")
  inform_user(c(
    "Moved the earlier checkpoints to {.path {folder}}.",
    i = "To go on from a checkpoint instead, set {.code is_load = TRUE}."
  ))
}
