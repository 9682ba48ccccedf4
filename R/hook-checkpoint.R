#' Save checkpoints
#'
#' [train()] adds a saver for the [model_dir()], with the settings of [run_config()].
#' One of your own replaces it if it saves to that directory, and otherwise runs
#' beside it. A saver saves when a run starts, at its interval, and after every hook's
#' `end`. Weights that are not finite are never saved.
#'
#' @param checkpoint_dir A string: the directory, which is made if need be. Checkpoints
#'   of the same base name that are there already count towards `max_to_keep`. If they
#'   are another model's, the run is refused.
#' @param save_secs,save_steps Exactly one number: the interval.
#' @param saver A `saver()`, or `NULL` for the default one.
#' @param checkpoint_basename A string. Files are named `<basename>-<step>`.
#' @param scaffold A `scaffold()` whose `saver` is used, or `NULL`.
#' @param listeners A `checkpoint_listener()`, a list of them, or `NULL`.
#' @param max_to_keep A whole number: how many of the newest checkpoints stay. 0 or
#'   `NULL` keeps all.
#' @param keep_checkpoint_every_n_hours A number: of the checkpoints that would go,
#'   one stays on disk for each such period of a run.
#' @param summary_op A [summary][summary_scalar] or a list of them, for
#'   [hook_summary_saver()], or `NULL`.
#' @param begin A function of no arguments, or `NULL`.
#' @param before_save,after_save,end Functions of `session` and `global_step`, or
#'   `NULL`. If `after_save` returns `TRUE`, training stops, except at the first save.
#' @returns A hook, or the part of one that the function is named for.
#' @family hooks
#' @examples
#' backups <- tempfile()
#' tell <- checkpoint_listener(after_save = function(session, step) message("saved ", step))
#' hook <- hook_checkpoint_saver(backups, save_steps = 10, saver = saver(2), listeners = tell)
#' model <- linear_regressor(column_numeric("wt"))
#' train(model, input_fn(mpg ~ wt, data = mtcars, num_epochs = 100), hooks = hook)
#' basename(list_checkpoints(backups))
#'
#' # The same saver, in the form that older scripts use.
#' hook_checkpoint_saver(backups, save_steps = 10, scaffold = scaffold(saver(2)))
#' @export
hook_checkpoint_saver <- function(checkpoint_dir, save_secs = NULL, save_steps = NULL, saver = NULL,
                                  checkpoint_basename = "model.ckpt", scaffold = NULL,
                                  listeners = NULL) {
  check_interval(save_steps, save_secs, required = TRUE)
  check_inherits(saver, "tenterhook_saver", "a `saver()`", allow_null = TRUE)
  check_scaffold(scaffold)
  check_at_most_one(saver, scaffold)
  check_file_name(checkpoint_basename)
  new_saver_hook(
    as_absolute_path(checkpoint_dir), save_steps, save_secs,
    saver %||% scaffold$saver %||% default_saver(), checkpoint_basename, as_listeners(listeners)
  )
}

new_saver_hook <- function(directory, save_steps, save_secs, saver, base_name,
                           listeners = list()) {
  new_hook(
    "checkpoint_saver", is_chief_only = TRUE, saves_checkpoints = TRUE,
    directory = directory, save_steps = save_steps, save_secs = save_secs, base_name = base_name,
    keep = saver$keep, spare_hours = saver$spare_hours, listeners = listeners
  )
}

default_series <- "model.ckpt"

default_saver <- function() saver()

#' @rdname hook_checkpoint_saver
#' @export
saver <- function(max_to_keep = 5, keep_checkpoint_every_n_hours = 10000) {
  check_count(max_to_keep, min = 0, allow_null = TRUE)
  check_number(keep_checkpoint_every_n_hours, above = 0)
  new_settings("saver", keep = max_to_keep %||% 0, spare_hours = keep_checkpoint_every_n_hours)
}

#' @rdname hook_checkpoint_saver
#' @export
scaffold <- function(saver = NULL, summary_op = NULL) {
  check_inherits(saver, "tenterhook_saver", "a `saver()`", allow_null = TRUE)
  if (!is.null(summary_op)) summary_op <- as_named_tensors(summary_op, "summary_op")
  new_settings("scaffold", saver = saver, summary_op = summary_op)
}

check_scaffold <- function(scaffold) {
  check_inherits(scaffold, "tenterhook_scaffold", "a `scaffold()`", allow_null = TRUE)
}

#' @rdname hook_checkpoint_saver
#' @export
checkpoint_listener <- function(begin = NULL, before_save = NULL, after_save = NULL, end = NULL) {
  check_function(begin, character(), allow_null = TRUE)
  check_function(before_save, c("session", "global_step"), allow_null = TRUE)
  check_function(after_save, c("session", "global_step"), allow_null = TRUE)
  check_function(end, c("session", "global_step"), allow_null = TRUE)
  new_settings(
    "checkpoint_listener",
    begin = begin, before_save = before_save, after_save = after_save, end = end
  )
}

as_listeners <- function(x, arg = caller_arg(x)) {
  what <- "a `checkpoint_listener()` or a list of them"
  check <- function(x, arg) check_inherits(x, "tenterhook_checkpoint_listener", what, arg = arg)
  as_list_of(x, check, arg)
}

#' Wait for another process to train
#'
#' This hook holds up [train()], [evaluate()] or [predict()][predict.tenterhook_estimator] until the
#' [model_dir()] has a checkpoint of at least this step, which is then loaded. Give it to the verb
#' itself, not in an [estimator_spec()]. Escape ends the wait.
#'
#' @param wait_until_step A whole number.
#' @returns A hook.
#' @family hooks
#' @examples
#' input <- input_fn(mpg ~ wt, data = mtcars, num_epochs = 40)
#' shared <- tempfile()
#' train(linear_regressor(column_numeric("wt"), model_dir = shared), input)
#' follower <- linear_regressor(column_numeric("wt"), model_dir = shared)
#' evaluate(follower, input, hooks = hook_global_step_waiter(10))
#' @export
hook_global_step_waiter <- function(wait_until_step) {
  check_count(wait_until_step, min = 0)
  new_hook("global_step_waiter", wait_until_step = wait_until_step)
}
