#' An estimator's directory
#'
#' Training saves checkpoints there, in TensorFlow's format, and writes event files to its
#' folders `logs` and `eval`. An estimator that was given no `model_dir` has a temporary
#' one of its own. See `vignette("checkpoints")`.
#'
#' @param object An estimator.
#' @param ... Not used.
#' @returns A path, or `NULL` for an estimator that writes nothing and was given none.
#' @examples
#' model <- linear_regressor(column_numeric("wt"))
#' train(model, input_fn(mpg ~ wt, data = mtcars))
#' list.files(model_dir(model))
#' @export
model_dir <- function(object, ...) {
  check_estimator(object)
  check_dots_unused(...)
  state <- object$estimator
  if (!is.null(state$model_dir) || !state$config$checkpoints) return(state$model_dir)
  # A copy, whether restored or in a forked worker, must not share the original's.
  if (!cpp_handle_is_live(state$scratch$token) || state$scratch$process != Sys.getpid()) {
    state$scratch <- list(
      path = as_absolute_path(tempfile("model")), token = cpp_link_new(), process = Sys.getpid()
    )
  }
  state$scratch$path
}

# The directory, or a folder of it, if the estimator may write there.
output_dir <- function(object, ...) {
  if (object$estimator$config$checkpoints) file.path(model_dir(object), ...)
}

# Claims the directories that a run saves to, until `frame` exits.
local_directory_locks <- function(object, hooks, frame = parent.frame()) {
  savers <- hooks[hook_kinds(hooks) == "checkpoint_saver"]
  for (directory in unique(c(output_dir(object), vapply(savers, `[[`, "", "directory")))) {
    defer_call(call("cpp_directory_unlock", cpp_directory_lock(directory)), frame)
  }
}

defer_call <- function(call, frame) do.call(on.exit, list(call, add = TRUE), envir = frame)

# Does the waiting that any hook_global_step_waiter() asks for, and returns the other hooks.
wait_for_steps <- function(object, hooks) {
  is_waiter <- hook_kinds(hooks) == "global_step_waiter"
  step <- max(0, vapply(hooks[is_waiter], `[[`, numeric(1), "wait_until_step"))
  if (step > 0 && step > trained_steps(object)) {
    directory <- object$estimator$model_dir %||% abort_argument(
      "{.fn hook_global_step_waiter} would wait for ever: the model has no {.arg model_dir} that
       another process could train into."
    )
    cpp_directory_wait(directory, step)
  }
  hooks[!is_waiter]
}

# The hooks that record a training run in the model directory, less those that `hooks` replace.
default_recording_hooks <- function(object, hooks) {
  config <- object$estimator$config
  if (!config$checkpoints) return(list())
  interval <- function(steps) if (isTRUE(steps > 0)) steps
  counts <- !"step_counter" %in% hook_kinds(hooks) && isTRUE(config$log_step_count_steps > 0)
  drop_null(list(
    new_hook("summary_saver", save_steps = interval(config$save_summary_steps)),
    if (counts) new_hook("step_counter", every_n_steps = config$log_step_count_steps, logs = FALSE),
    if (!any(saves_to_model_dir(object, hooks))) {
      new_saver_hook(
        model_dir(object), config$save_checkpoints_steps, config$save_checkpoints_secs,
        saver(config$keep_checkpoint_max, config$keep_checkpoint_every_n_hours)
      )
    }
  ))
}

saves_to_model_dir <- function(object, hooks) {
  vapply(hooks, function(hook) {
    hook$kind == "checkpoint_saver" && identical(hook$directory, model_dir(object))
  }, logical(1))
}

# Gives the model directory's saver the run's listeners, and tells it what is saved already.
prepare_model_saver <- function(object, hooks, listeners) {
  position <- which(saves_to_model_dir(object, hooks))[1]
  if (is.na(position)) {
    if (length(listeners) > 0) abort_argument("{.arg saving_listeners} need checkpoints to be on.")
    return(hooks)
  }
  step <- trained_steps(object)
  hooks[[position]]$listeners <- c(hooks[[position]]$listeners, listeners)
  saved_step <- cpp_directory_step(model_dir(object))
  hooks[[position]]$start_is_saved <- step > 0 && identical(saved_step, step)
  hooks
}

# Tells the hooks that write files where to. Writers are flushed when `frame` exits.
place_hooks <- function(hooks, root, frame = parent.frame()) {
  folders <- c(
    summary_saver = "logs", step_counter = "logs", best_checkpoint = "best", profiler = "."
  )
  writers <- list()
  writer_for <- function(directory) {
    if (is.null(writers[[directory]])) {
      writers[[directory]] <<- cpp_writer_new(directory)
      defer_call(call("cpp_writer_flush", writers[[directory]], TRUE), frame)
    }
    writers[[directory]]
  }
  lapply(hooks, function(hook) {
    if (!hook$kind %in% names(folders)) return(hook)
    if (!is.null(hook[["summary_writer"]])) {
      hook$writer <- hook$summary_writer$.handle
      defer_call(call("cpp_writer_flush", hook$writer, FALSE), frame)
      return(hook)
    }
    default <- if (!is.null(root)) file.path(root, folders[[hook$kind]])
    hook$directory <- hook[["directory"]] %||% default
    if (is.null(hook[["directory"]])) {
      if (hook$kind == "step_counter") return(hook)
      abort_argument("{.fn {hook_label(hook)}} has nowhere to write, as checkpoints are off.")
    }
    if (folders[[hook$kind]] == "logs") hook$writer <- writer_for(hook$directory)
    hook
  })
}
