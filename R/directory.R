#' An estimator's directory
#'
#' Training saves checkpoints into the model's directory, in TensorFlow's format, and writes event
#' files to its folders `logs` and `eval`. An estimator that was given no `model_dir` has a
#' temporary one of its own. See `vignette("checkpoints")`.
#'
#' Only one run at a time can train into a directory. If the directory is deleted and another run
#' starts there, the first one stops with an error before it saves again.
#'
#' @param object An estimator or a [trainer()].
#' @param ... Not used.
#' @returns A path, or `NULL` for an estimator that writes nothing and was given none.
#' @examples
#' model <- linear_regressor(column_numeric("wt"))
#' train(model, input_fn(mpg ~ wt, data = mtcars))
#' list.files(model_dir(model))
#' @export
model_dir <- function(object, ...) {
  object <- as_model(object)
  check_estimator(object)
  check_dots_unused(...)
  state <- state_of(object)
  if (!is.null(state$model_dir) || !state$config$checkpoints) return(state$model_dir)
  # A copy, whether restored or in a forked worker, must not share the original's.
  if (!.Call(cpp_handle_is_live, state$scratch$token) || state$scratch$process != Sys.getpid()) {
    state$scratch <- list(
      path = as_absolute_path(tempfile("model")), token = .Call(cpp_link_new),
      process = Sys.getpid()
    )
  }
  state$scratch$path
}

# The directory, or a folder of it, if the estimator may write there.
output_dir <- function(object, ...) {
  config <- state_of(object)$config
  if (config$checkpoints && is_chief(config)) file.path(model_dir(object), ...)
}

# The absolute path that `given` or the config names, or NULL.
choose_directory <- function(given, config, arg) {
  paths <- unique(vapply(drop_null(list(given, config$model_dir)), as_absolute_path, "", arg = arg))
  if (length(paths) > 1) {
    abort_argument("{.arg {arg}} and the {.arg config}'s differ: {.path {paths}}.")
  }
  if (length(paths) == 1) paths
}

# Claims a run's `directory`, if it has one, and those that its hooks save to, until `frame` exits.
local_directory_locks <- function(directory, hooks, frame = parent.frame()) {
  savers <- hooks[have_trait(hooks, "saves_checkpoints")]
  for (each in unique(c(directory, unlist(lapply(savers, `[[`, "directory"))))) {
    defer_call(call(".Call", cpp_directory_unlock, .Call(cpp_directory_lock, each)), frame)
  }
}

awaited_steps <- function(hooks) unlist(lapply(hooks, `[[`, "wait_until_step"))

# Calls `wait(step)` if a hook_global_step_waiter() asks for a later step. Returns the other hooks.
resolve_waiters <- function(hooks, current_step, wait) {
  steps <- awaited_steps(hooks)
  if (is.null(steps)) return(hooks)
  if (max(steps) > current_step) wait(max(steps))
  Filter(function(hook) is.null(hook[["wait_until_step"]]), hooks)
}

wait_for_steps <- function(hooks, current_step, directory) {
  resolve_waiters(hooks, current_step, function(step) {
    if (is.null(directory)) {
      abort_argument(
        "{.fn hook_global_step_waiter} would wait for ever: the model has no directory that
         another process could train into."
      )
    }
    .Call(cpp_directory_wait, directory, step)
  })
}

wait_for_model <- function(object, hooks) {
  wait_for_steps(hooks, trained_steps(object), state_of(object)$model_dir)
}

# Ranks take their steps together, so none can wait for the others to get ahead.
without_waiters <- function(object, hooks) {
  resolve_waiters(hooks, trained_steps(object), function(step) {
    abort_argument("Under {.fn mpi_strategy}, {.fn hook_global_step_waiter} would wait for ever for
                    step {format_count(step)}: the model is at step {trained_steps(object)}.")
  })
}

# The hooks that record a training run in `directory`, less those that `hooks` replace.
default_recording_hooks <- function(config, directory, hooks) {
  if (is.null(directory)) return(list())
  interval <- function(steps) if (isTRUE(steps > 0)) steps
  steps <- interval(config$log_step_count_steps)
  counter <- new_counter_hook(every_n_steps = steps, logs = FALSE)
  drop_null(list(
    new_writing_hook("summary_saver", save_steps = interval(config$save_summary_steps)),
    if (!is.null(steps) && !counter$kind %in% hook_kinds(hooks)) counter,
    if (!any(saves_to(directory, hooks))) {
      new_saver_hook(
        directory, config$save_checkpoints_steps, config$save_checkpoints_secs,
        saver(config$keep_checkpoint_max, config$keep_checkpoint_every_n_hours),
        default_series
      )
    }
  ))
}

# Gives the checkpoints in and under `directory` the name `series`, unless they have their own.
name_checkpoints <- function(hooks, directory, series) {
  for (i in which(have_trait(hooks, "saves_checkpoints"))) {
    is_here <- identical(hooks[[i]][["directory"]] %||% directory, directory)
    if (is_here && hooks[[i]]$base_name == default_series) hooks[[i]]$base_name <- series
  }
  hooks
}

saves_to <- function(directory, hooks) {
  is_there <- vapply(hooks, function(hook) isTRUE(hook[["directory"]] == directory), NA)
  is_there & have_trait(hooks, "saves_checkpoints")
}

# Gives the directory's saver the run's listeners, and tells it whether `first_step` is saved.
prepare_model_saver <- function(hooks, directory, first_step, listeners = list()) {
  position <- which(saves_to(directory, hooks))[1]
  if (is.na(position)) {
    if (length(listeners) > 0) abort_argument("{.arg saving_listeners} need checkpoints to be on.")
    return(hooks)
  }
  hooks[[position]]$listeners <- c(hooks[[position]]$listeners, listeners)
  saved_step <- .Call(cpp_directory_step, directory)
  hooks[[position]]$start_is_saved <- first_step > 0 && identical(saved_step, first_step)
  hooks
}

# Tells the hooks that write files where to. Writers are flushed when `frame` exits.
place_hooks <- function(hooks, root, frame = parent.frame()) {
  writers <- list()
  writer_for <- function(directory) {
    if (is.null(writers[[directory]])) {
      writers[[directory]] <<- .Call(cpp_writer_new, directory)
      defer_call(call(".Call", cpp_writer_flush, writers[[directory]], TRUE), frame)
    }
    writers[[directory]]
  }
  lapply(hooks, function(hook) {
    traits <- traits_of(hook)
    if (is.null(traits$folder)) return(hook)
    if (!is.null(hook[["summary_writer"]])) {
      hook$writer <- hook$summary_writer$.handle
      defer_call(call(".Call", cpp_writer_flush, hook$writer, FALSE), frame)
      return(hook)
    }
    default <- if (!is.null(root)) file.path(root, traits$folder)
    hook$directory <- hook[["directory"]] %||% default
    if (is.null(hook[["directory"]])) {
      if (!traits$needs_folder) return(hook)
      abort_argument("{.fn {hook_label(hook)}} has nowhere to write, as checkpoints are off.")
    }
    if (traits$writes_events) hook$writer <- writer_for(hook$directory)
    hook
  })
}

# Moves the checkpoints that a first run from `step` would overwrite: those that are past it.
set_checkpoints_aside <- function(directory, series, step) {
  files_in <- function(path) {
    unlist(lapply(series, function(name) .Call(cpp_checkpoint_files, path, name, step)))
  }
  best <- if (step == 0) files_in(file.path(directory, "best"))
  files <- unique(c(files_in(directory), file.path("best", best)))
  if (length(files) == 0) return(invisible())
  number <- 1
  while (file.exists(folder <- file.path(directory, paste0("earlier-", number)))) {
    number <- number + 1
  }
  moved <- file.path(folder, files)
  for (each in unique(dirname(moved))) dir.create(each, showWarnings = FALSE, recursive = TRUE)
  if (!all(suppressWarnings(file.rename(file.path(directory, files), moved)))) {
    abort_as("io", "Can't move the earlier checkpoints to {.path {folder}}.")
  }
  inform_user("Moved the checkpoints of an earlier run to {.path {folder}}.")
}
