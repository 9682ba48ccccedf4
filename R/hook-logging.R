#' Log tensors while a model runs
#'
#' This hook sends a message such as `loss = 0.25, global_step = 101 (0.012 sec)` on a run's first
#' step and then at an interval. The time is that since the last message.
#'
#' @param tensors Tensors or their names, in a list or a character vector. Any
#'   names of the list label the values.
#' @param every_n_iter,every_n_secs At most one number: the interval, in steps or
#'   in seconds.
#' @param formatter A function that takes the named list of values and returns the
#'   text, or `NULL`.
#' @param at_end A flag: whether to log once more when the run ends. That takes no
#'   new batch: it shows the last one under the final weights.
#' @returns A hook.
#' @family hooks
#' @examples
#' model <- linear_regressor(column_numeric("wt"))
#' input <- input_fn(mpg ~ wt, data = mtcars, batch_size = 8, num_epochs = 50)
#' train(model, input, hooks = hook_logging_tensor(c("global_step", "loss"), every_n_iter = 100))
#' @export
hook_logging_tensor <- function(tensors, every_n_iter = NULL, every_n_secs = NULL, formatter = NULL,
                                at_end = FALSE) {
  tensors <- as_named_tensors(tensors, "tensors")
  if (length(tensors) == 0) abort_argument("{.arg tensors} must name at least one tensor.")
  check_interval(every_n_iter, every_n_secs)
  check_function(formatter, "values", allow_null = TRUE)
  check_flag(at_end)
  check_at_most_one(every_n_iter, every_n_secs, required = !at_end)
  new_hook(
    "logging_tensor", is_chief_only = TRUE,
    tensors = tensors, every_n_iter = every_n_iter, every_n_secs = every_n_secs,
    formatter = formatter, at_end = at_end
  )
}
