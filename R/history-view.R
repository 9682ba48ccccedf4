# What `view_metrics = TRUE` shows: a page in the IDE's viewer, or else a base plot.

# Returns the `hooks` that keep the view of a training `run` up to date, and a function to `finish`
# it with the run's history.
open_live_view <- function(run, title) {
  display <- choose_display(title)
  draw <- without_failures(display$draw)
  first_step <- .Call(cpp_weights_step, run$weights)
  if (display$is_live) {
    # Loading tibble in the first update would use up the allowance of many seconds.
    loadNamespace("tibble")
    draw(history_of_run(run), list(text = "Starting", share = 0))
  }
  started <- seconds_now()
  total <- run$batches
  update <- within_share(function(context) {
    done <- context$global_step - first_step
    total <<- steps_to_run(run, context$session$.link)
    time <- describe_time(done, total, seconds_now() - started, may_stop_early(run))
    text <- paste0("Step ", describe_count(done, total, " of "), ", ", time)
    draw(history_of_run(run), list(text = text, share = done / total))
  })
  hook <- new_hook(
    "session_run", after_run = function(context, values) update(context), every_n_secs = 0.25,
    is_ours = TRUE
  )
  finish <- function(history) {
    text <- paste0(
      "Stopped after ", format_steps(history$steps_run), " and ",
      format_seconds(seconds_now() - started), ": ", history$stop_reason
    )
    is_cut_short <- history$stop_reason %in% c("interrupted", "error", "NaN loss")
    share <- if (is_cut_short) history$steps_run / max(total, 1) else 1
    draw(history, list(text = text, share = share, is_over = TRUE))
  }
  list(hooks = if (display$is_live) list(hook), finish = finish)
}

# Returns a function that calls `action`, unless its calls have had more than their `share` of the
# time so far.
within_share <- function(action, share = 0.02, clock = seconds_now) {
  started <- clock()
  # R loads the code that the first call needs, which is part of the cost of starting.
  spent <- -0.2
  function(...) {
    now <- clock()
    if (spent > share * (now - started)) return(invisible())
    action(...)
    spent <<- spent + clock() - now
  }
}

# An interrupt waits for the drawing, since a graphics device would turn it into an error. The
# notice is a message, because `options(warn = 2)` would let a warning end the run.
without_failures <- function(draw) {
  has_failed <- FALSE
  function(...) {
    tryCatch(suspendInterrupts(suppressWarnings(draw(...))), error = function(error) {
      if (!has_failed) {
        inform_user(c(
          "Can't show the metrics. This does not affect the training.",
          x = "{conditionMessage(error)}"
        ))
      }
      has_failed <<- TRUE
    })
  }
}

# Returns the function to `draw(history, progress)`, and whether it `is_live` or only for the end.
choose_display <- function(title) {
  in_document <- isTRUE(getOption("knitr.in.progress")) ||
    isTRUE(getOption("rstudio.notebook.executing"))
  viewer <- if (!in_document) getOption("viewer")
  if (is.function(viewer) && nzchar(chart_library())) {
    return(list(draw = page_display(viewer, title), is_live = TRUE))
  }
  if (is.function(viewer)) {
    inform_once("dygraphs", c(
      "The metrics will be plotted when training ends.",
      i = 'To watch them in the viewer, run {.code install.packages("dygraphs")}.'
    ))
  }
  # An IDE would keep every redrawn plot in its history, and a file would get a page for each.
  is_live <- !in_document && is.null(viewer) && is_interactive() &&
    grDevices::dev.interactive(orNone = TRUE)
  list(draw = draw_history, is_live = is_live)
}

draw_history <- function(history, progress) {
  if (length(history$step) == 0) return(invisible())
  series <- lapply(history_series(history), thin_series, 3000)
  panels <- utils::head(choose_panels(series), most_panels)
  mark <- history_mark(history, is_running = !isTRUE(progress$is_over))
  figure <- new_figure(panels, history_axis(history), mark, smooth = TRUE)
  draw_with_base(figure, vapply(panels, suits_log_scale, NA))
}
