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
#' `hook_progress_bar()` shows the step, the loss and the time that is left, once a run has lasted
#' two seconds. The default bar appears in an interactive session and in RStudio's background jobs.
#' Give the hook yourself to get progress in any other script. In a script, and beside hooks of your
#' own that might print, progress comes as whole lines, at most half a minute apart. The option
#' `tenterhook.quiet` hides it.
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

shows_progress <- function() is_interactive() || Sys.getenv("RSTUDIO_CHILD_PROCESS_PANE") == "job"

seconds_now <- function() proc.time()[["elapsed"]]

# Returns the function with which the engine has the progress of a `run` drawn, and one to `clear`
# it from the console. That also happens when `frame` exits.
local_progress <- function(run, frame = parent.frame()) {
  verb <- c(train = "Training", eval = "Evaluating", infer = "Predicting")[[run$mode]]
  # Nothing announces a call of cat(), whose text would land in the middle of a bar.
  has_bar <- is_interactive() && cli::is_dynamic_tty() && !runs_user_code(run)
  display <- if (has_bar) progress_bar(verb) else progress_lines(verb)
  defer_call(as.call(list(display$clear)), frame)
  started <- seconds_now()
  draw <- function(steps, loss) {
    seconds <- seconds_now() - started
    if (seconds < getOption("cli.progress_show_after", 2) || !display$is_due(seconds)) return()
    total <- steps_to_run(run, run$objects$link)
    display$show(steps, total, paste(collapse = " | ", c(
      paste0(if (!is.finite(total)) "step ", describe_count(steps, total, "/")),
      if (!is.na(loss)) paste("loss", format(loss, digits = 4)),
      describe_time(steps, total, seconds, may_stop_early(run))
    )))
  }
  list(draw = draw, clear = display$clear)
}

runs_user_code <- function(run) {
  has_listeners <- function(hook) length(hook[["listeners"]]) > 0
  !is.null(run[["body"]]) || any(have_trait(run$hooks, "can_steer")) ||
    any(vapply(run$hooks, has_listeners, NA))
}

progress_bar <- function(verb) {
  bar <- NULL
  is_drawing <- FALSE
  show <- function(steps, total, text) {
    # cli draws by sending a message, which must not clear the bar as other messages do.
    is_drawing <<- TRUE
    on.exit(is_drawing <<- FALSE)
    shape <- if (is.finite(total)) "{cli::pb_bar}" else "{cli::pb_spin}"
    bar <<- bar %||% cli::cli_progress_bar(
      total = if (is.finite(total)) total else NA, format = paste(verb, shape, "{cli::pb_status}"),
      auto_terminate = FALSE, current = FALSE, .auto_close = FALSE
    )
    cli::cli_progress_update(
      set = min(steps, total), total = if (is.finite(total)) total, status = text, id = bar,
      force = TRUE
    )
  }
  clear <- function() {
    if (is.null(bar) || is_drawing) return()
    shown <- bar
    bar <<- NULL
    cli::cli_progress_done(shown)
  }
  list(is_due = function(seconds) TRUE, show = show, clear = clear)
}

# The lines come ever less often, so that a long run does not flood the console.
progress_lines <- function(verb) {
  due <- 0
  list(
    is_due = function(seconds) {
      if (seconds < due) return(FALSE)
      due <<- seconds + min(seconds, 30)
      TRUE
    },
    show = function(steps, total, text) rlang::inform(paste(verb, text)),
    clear = function() NULL
  )
}

# A run that resumes has part of its input behind it. An ensemble's `most_steps()` fall as its
# members stop early.
steps_to_run <- function(run, link) {
  if (!is.null(run[["most_steps"]])) return(run$most_steps())
  min(run$batches, run[["input_batches"]] - .Call(cpp_run_resumed_position, link))
}

may_stop_early <- function(run) !is.null(run[["goal"]] %||% run[["most_steps"]])

describe_count <- function(done, total, separator) {
  paste0(format_count(done), if (is.finite(total)) paste0(separator, format_count(total)))
}

# A run that `may_stop_early` has only an upper bound.
describe_time <- function(done, total, seconds, may_stop_early) {
  if (!is.finite(total) || done == 0) return(paste(format_seconds(seconds), "so far"))
  left <- format_seconds(max(total - done, 0) * seconds / done)
  paste0(if (may_stop_early) "up to ", left, " left")
}

format_seconds <- function(seconds) {
  seconds <- max(round(seconds), 1)
  if (seconds < 60) return(sprintf("%.0fs", seconds))
  if (seconds < 3600) return(sprintf("%.0fm %.0fs", seconds %/% 60, seconds %% 60))
  sprintf("%.0fh %.0fm", seconds %/% 3600, seconds %% 3600 %/% 60)
}
