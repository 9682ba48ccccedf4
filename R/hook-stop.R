#' Stop a run at a step
#'
#' This hook ends a run after a number of steps, or at a global step. If the limit has already been
#' reached, no step runs.
#'
#' @param num_steps A whole number: the steps to run, counted from the start of
#'   each run.
#' @param last_step A whole number: the global step at which to stop. Give exactly
#'   one of the two.
#' @returns A hook.
#' @family hooks
#' @examples
#' model <- linear_regressor(column_numeric("wt"))
#' endless <- input_fn(mpg ~ wt, data = mtcars, num_epochs = NULL)
#' train(model, endless, hooks = hook_stop_at_step(last_step = 25))$steps_run
#' @export
hook_stop_at_step <- function(num_steps = NULL, last_step = NULL) {
  check_at_most_one(num_steps, last_step, required = TRUE)
  check_count(num_steps, min = 0, allow_null = TRUE)
  check_count(last_step, min = 0, allow_null = TRUE)
  new_hook(
    "stop_at_step", num_steps = num_steps, last_step = last_step, can_stop = !is.null(num_steps)
  )
}

#' Stop a run after a time
#'
#' @param seconds A positive number. The run ends with the first step that finishes at
#'   least this long after it started.
#' @returns A hook.
#' @family hooks
#' @examples
#' model <- linear_regressor(column_numeric("wt"))
#' endless <- input_fn(mpg ~ wt, data = mtcars, num_epochs = NULL)
#' train(model, endless, hooks = hook_stop_after(0.1))$stop_reason
#' @export
hook_stop_after <- function(seconds) {
  check_number(seconds, above = 0)
  new_hook("stop_after", seconds = seconds, can_stop = TRUE)
}

#' Stop a run that diverges
#'
#' A step whose training loss is NaN or infinite changes no weight, is not counted,
#' and ends the run. By default that is an error of class `tenterhook_nan_loss`.
#' Give this hook to make it a warning instead, or to watch another tensor as well.
#'
#' If the weights themselves are no longer finite when training ends, they are
#' dropped, with a warning: the estimator goes back to its last checkpoint or, with
#' none, is untrained again.
#'
#' @param loss_tensor A tensor or its name, such as `"loss"`.
#' @param fail_on_nan_loss A flag: `TRUE` for an error, `FALSE` to stop with a
#'   warning.
#' @returns A hook.
#' @family hooks
#' @examples
#' model <- linear_regressor(column_numeric("hp"), optimizer = optimizer_sgd(1))
#' input <- input_fn(mpg ~ hp, data = mtcars, num_epochs = 100)
#' train(model, input, hooks = hook_nan_tensor("loss", fail_on_nan_loss = FALSE))$stop_reason
#' @export
hook_nan_tensor <- function(loss_tensor, fail_on_nan_loss = TRUE) {
  check_tensor_or_name(loss_tensor)
  check_flag(fail_on_nan_loss)
  new_hook("nan_tensor", tensor = loss_tensor, fail = fail_on_nan_loss)
}
