# A monitor whose step is part of a graph.

set_up_graph_monitor <- function(state, session, initialize, variables) {
  if (is.null(session)) abort_argument("Inside {.fn with_graph}, a monitor needs a {.arg session}.")
  check_that(
    session, inherits(session, "tenterhook_session") && !is.null(session[["close"]]),
    "a session from `new_session()`", "session"
  )
  if (!identical(session$graph, the$graph)) {
    abort_argument("{.arg session} belongs to another graph than the current one.")
  }
  if (!is.null(variables)) abort_argument("{.arg variables} is only for eager mode.")
  if (!is.null(state$config$tf_random_seed)) {
    abort_argument("In a graph, give the seed to {.fn new_session}, not in {.arg config}.")
  }
  if (is.function(initialize)) {
    check_function(initialize, character())
  } else if (!is.null(initialize)) {
    as_tensor_list(initialize)
  }
  state$session <- session
  state$graph <- session$graph
  state$session$run(tensors_in(if (is.function(initialize)) initialize() else initialize))
  if (length(formals(state$step)) == 0) build_step(state)
}

build_step <- function(.state, ...) {
  state <- .state
  if (!.Call(cpp_session_is_open, state$session$.link)) {
    abort_as("unavailable", "The monitor's session is closed.")
  }
  if (!is.null(state$fetches)) {
    if (...length() == 0 || identical(list(...), state$arguments)) return(invisible())
    abort_argument(c(
      "The step is built already, so its arguments can't change.",
      i = "Keep what varies in a variable, or feed it with {.fn hook_feed}."
    ))
  }
  notes <- state$graph$.notes
  outer_mode <- notes$mode
  notes$mode <- "train"
  on.exit(notes$mode <- outer_mode)
  fetches <- with_graph(state$graph, state$step(...))
  if (length(tensors_in(fetches)) == 0 && !is.character(fetches)) {
    abort_argument("In a graph, {.arg step} must return what to run, not {describe(fetches)}.")
  }
  named <- if (is.list(fetches)) fetches[nzchar(names2(fetches))]
  for (name in names(Filter(is_tensor, named))) .Call(cpp_graph_alias_if_free, named[[name]], name)
  state$loss <- publish_loss(.Call(cpp_find_loss, state$graph$.handle, fetches))

  state$monitor <- .Call(cpp_monitor_new, state$session$.link, notes$batch_reads)
  restore_new_monitor(state)
  state$arguments <- list(...)
  state$fetches <- fetches
}

tensors_in <- function(x) Filter(is_tensor, unlist(list(x), use.names = FALSE))
