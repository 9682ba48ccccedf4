#' Record the losses and show progress
#'
#' [train()] adds both of these unless you give your own, and [evaluate()] adds the
#' progress bar.
#'
#' `hook_history_saver()` records the losses of a run's first step, of every
#' `every_n_step`-th, and of its last. When a history reaches 50,000 records, every
#' second one is dropped and the interval doubles. Given to [evaluate()], it records
#' the batches' losses in the result's `"history"` attribute.
#'
#' `hook_progress_bar()` draws only in an interactive session, and only once a run
#' has lasted a moment.
#'
#' @param every_n_step A whole number.
#' @returns A hook.
#' @family hooks
#' @examples
#' model <- linear_regressor(column_numeric("wt"))
#' input <- input_fn(mpg ~ wt, data = mtcars, batch_size = 8)
#' hooks <- list(hook_history_saver(every_n_step = 1), hook_progress_bar())
#' as.data.frame(train(model, input, hooks = hooks))
#' @export
hook_history_saver <- function(every_n_step = 10) {
  check_count(every_n_step)
  new_hook("history_saver", every_n_step = every_n_step, is_single = TRUE, records_history = TRUE)
}

#' @rdname hook_history_saver
#' @export
hook_progress_bar <- function() {
  new_hook("progress_bar", is_chief_only = TRUE, is_single = TRUE, draws_progress = TRUE)
}

shows_progress <- function() is_interactive() && !is_quiet()

# Opens a bar that closes with `frame`, and returns the function with which the engine redraws it.
local_progress_bar <- function(mode, total, frame = parent.frame()) {
  verb <- c(train = "Training", eval = "Evaluating", infer = "Predicting")[[mode]]
  format <- if (is.finite(total)) {
    "{cli::pb_bar} {cli::pb_current}/{cli::pb_total} | {cli::pb_status}ETA {cli::pb_eta}"
  } else {
    "{cli::pb_spin} step {cli::pb_current} | {cli::pb_status}{cli::pb_elapsed}"
  }
  bar <- cli::cli_progress_bar(
    total = if (is.finite(total)) total else NA, format = paste(verb, format),
    auto_terminate = FALSE, current = FALSE, .auto_close = FALSE
  )
  defer_call(as.call(list(cli::cli_progress_done, bar)), frame)
  function(steps, loss) {
    status <- if (is.na(loss)) "" else paste("loss", format(loss, digits = 4), "| ")
    cli::cli_progress_update(set = steps, status = status, id = bar)
  }
}
