# A monitor whose step is R code.

set_up_eager_monitor <- function(state, session, initialize, variables) {
  if (!is.null(session)) {
    abort_argument(c(
      "{.arg session} must be `NULL` in eager mode.",
      i = "To run the step in a session, call {.fn monitor} inside {.fn with_graph}."
    ))
  }
  check_function(initialize, character(), allow_null = TRUE)
  variables <- as_tensor_list(variables %||% list(), "variables")
  state$monitor <- .Call(cpp_monitor_new_eager, state$config$tf_random_seed %||% draw_seed())
  state$graph <- graph_object(.Call(cpp_monitor_info, state$monitor)$graph)
  if (!is.null(initialize)) initialize()
  .Call(cpp_monitor_adopt, state$monitor, variables)
  restore_new_monitor(state)
}

# Gives the tensors that the step names, or NULL at the end of its input.
take_eager_step <- function(.state, ...) {
  pass_on_interrupt(.state)
  outer <- the$in_eager_step
  the$in_eager_step <- TRUE
  on.exit(the$in_eager_step <- outer)
  tryCatch(
    withCallingHandlers(
      named_results(.state$step(...)),
      interrupt = function(condition) hold_interrupt(.state)
    ),
    tenterhook_out_of_range = function(error) NULL,
    # The run's hooks decide whether that is an error.
    tenterhook_nan_loss = function(error) list(loss = constant(NaN))
  )
}

# Half a step could not be resumed. A second interrupt goes through, in case the step never ends.
hold_interrupt <- function(state) {
  state$is_interrupted <- !isTRUE(state$is_interrupted) && !is.null(findRestart("resume"))
  if (state$is_interrupted) invokeRestart("resume")
}

pass_on_interrupt <- function(state) {
  if (!isTRUE(state$is_interrupted)) return(invisible())
  state$is_interrupted <- FALSE
  rlang::interrupt()
}

named_results <- function(value) {
  if (!is.list(value) || is.object(value)) return(list())
  is_usable <- vapply(value, function(x) is_eager(x) || is_plain_numbers(x), NA)
  lapply(value[is_usable & nzchar(names2(value))], function(x) {
    if (is_tensor(x)) x else constant(x, if (is.double(x)) "float64")
  })
}

warn_of_unclaimed <- function(state) {
  unclaimed <- setdiff(.Call(cpp_monitor_unclaimed, state$monitor), state$warned_of)
  if (length(unclaimed) == 0) return(invisible())
  state$warned_of <- c(state$warned_of, unclaimed)
  warn_user(c(
    paste0(
      "No step used the checkpoint's ", toString(sprintf("`%s`", unclaimed), width = 200),
      ", so nothing was restored from that."
    ),
    i = "To restore variables before any step, give them to `monitor()` as `variables`."
  ))
}
