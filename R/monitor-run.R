# What monitor() and monitored_session() share. Their `state` is an environment with the engine's
# `monitor`, its `graph`, the `directory` or NULL, and the `config`.

new_monitor_state <- function(checkpoint_dir, config) {
  state <- new.env(parent = emptyenv())
  state$config <- as_run_config(config)
  check_no_strategy(state$config)
  directory <- choose_directory(checkpoint_dir, state$config, "checkpoint_dir")
  if (!is.null(directory) && !state$config$checkpoints) {
    abort_argument("{.arg checkpoint_dir} is given, but {.arg config} turns checkpoints off.")
  }
  state$directory <- directory
  state$is_busy <- FALSE
  state
}

monitor_step <- function(state) {
  if (is.null(state$monitor)) 0 else .Call(cpp_monitor_info, state$monitor)$global_step
}

# Marks the state as running until `frame` exits.
local_busy <- function(state, frame = parent.frame()) {
  if (state$is_busy) abort_argument("Can't do this from inside one of the run's steps or hooks.")
  state$is_busy <- TRUE
  defer_call(call("assign", "is_busy", FALSE, envir = state), frame)
}

# Loads the directory's newest intact checkpoint, if it is past `after_step`.
restore_monitor <- function(state, after_step = monitor_step(state)) {
  directory <- state$directory
  if (is.null(directory) || is.null(latest_checkpoint(directory))) return(invisible())
  if (isTRUE(.Call(cpp_directory_step, directory) <= after_step)) return(invisible())
  loaded <- load_checkpoint(directory)
  if (loaded$step <= after_step) return(invisible())
  .Call(cpp_monitor_restore, state$monitor, loaded)
  inform_user(c(
    "Loaded the checkpoint {.path {loaded$prefix}}.",
    i = if (is.null(state$session)) "Each variable takes its value when a step first uses it."
  ))
}

# Weights that are not finite were not saved, so the last checkpoint is still good.
fall_back_monitor <- function(state) {
  if (.Call(cpp_monitor_is_finite, state$monitor)) return(invisible())
  restore_monitor(state, after_step = 0)
  warn_user(paste0(
    "Training left variables that are not finite, which were not saved.",
    if (.Call(cpp_monitor_is_finite, state$monitor)) " They go back to the last checkpoint."
  ))
}

# Waits as `hooks` ask, claims the directories until `frame` exits, and returns the other hooks.
claim_directories <- function(state, hooks, frame = parent.frame()) {
  hooks <- wait_for_steps(hooks, monitor_step(state), state$directory)
  local_directory_locks(state$directory, hooks, frame)
  hooks
}

# Returns the run that the engine opens, with `hooks` and the defaults. It is closed when `frame`
# exits.
prepare_monitor_run <- function(state, hooks, fetches, loss, ..., defaults = list(),
                                saved_step = NULL, frame = parent.frame()) {
  check_metric_sources(hooks)
  directory <- state$directory
  hooks <- c(hooks, default_recording_hooks(state$config, directory, hooks))
  hooks <- prepare_model_saver(hooks, directory, saved_step %||% 0)
  run <- list(
    monitor = state$monitor, mode = "train", graph_object = state$graph, fetches = fetches,
    loss = loss, metadata = model_metadata(.Call(cpp_monitor_info, state$monitor)$seed),
    history = .Call(cpp_history_new), output_dir = directory, ...
  )
  if (!is.null(run[["body"]])) hooks <- lapply(hooks, `[[<-`, "model_may_grow", TRUE)
  if (!is.null(loss)) defaults <- c(list(hook_nan_tensor(loss), hook_history_saver()), defaults)
  run <- attach_hooks(run, hooks, defaults, frame)
  defer_call(call(".Call", cpp_loop_close, run$objects$link), frame)
  run
}

# Lets hooks ask for the loss by name, as they can in an estimator.
publish_loss <- function(loss) {
  if (!is.null(loss)) .Call(cpp_graph_alias_if_free, loss, "loss")
  loss
}
