#' Drive a session with hooks, one step at a time
#'
#' A monitored session is the training loop with you in charge: each `$run()` is one step,
#' which calls the [hooks][session_run_hook] and advances the global step. The graph is final
#' until it closes.
#'
#' * `$run(fetches, feed_dict = NULL)` is that of a [session][new_session]. Once the run has
#'   stopped it is an error of class `tenterhook_out_of_range`. A loss that is not finite
#'   changes no variable and stops the run; any other error leaves it going.
#' * `$should_stop()` says whether a hook has asked to stop, or an [iterator][as_iterator] has
#'   no batch left.
#' * `$run_step_fn(step_fn, ...)` returns `step_fn(step_context, ...)`, for a step of several
#'   calls. `step_context` has `$run_with_hooks(fetches, feed_dict = NULL)`; `$session`, which
#'   runs without hooks; and `$request_stop(reason)`, which also leaves `step_fn` at once.
#' * `$close()` ends the hooks and saves the last checkpoint.
#' * `$session` is the same session without hooks, and `$global_step` the count of steps.
#'
#' Hooks can fetch the graph's loss as `"loss"`. Unless a tensor has that name, it is the first
#' that [minimize()] was given.
#'
#' @section Recovery:
#' With a `checkpoint_dir`, the session starts from the newest checkpoint there, and writes
#' checkpoints and summaries as [train()] does. If `step_fn` signals an error of class
#' `tenterhook_unavailable`, say for a data source that is away, the session goes back to its
#' last checkpoint, calls each hook's `after_create_session` again, and retries, up to three times.
#'
#' A new monitored session takes over the directory of one that this R process left open. The
#' old one is closed without saving.
#'
#' @param graph A graph from [new_graph()].
#' @param hooks A hook, a list of hooks, or `NULL`.
#' @param checkpoint_dir A string, or `NULL` for the `model_dir` of `config`. With neither, nothing
#'   is written.
#' @param config A [run_config()] or `NULL`.
#' @returns A monitored session.
#' @examples
#' graph <- new_graph()
#' with_graph(graph, {
#'   w <- variable(0)
#'   step <- minimize(optimizer_sgd(0.25), (w - placeholder(name = "target"))^2)
#' })
#' session <- monitored_session(graph, hook_stop_at_step(20))
#' while (!session$should_stop()) session$run(step, feed_dict = list(target = 3))
#' session$session$run(w)
#' session$close()
#' @export
monitored_session <- function(graph, hooks = NULL, checkpoint_dir = NULL, config = NULL) {
  check_graph(graph)
  hooks <- as_hook_list(hooks)
  state <- new_monitor_state(checkpoint_dir, config)
  state$graph <- graph
  state$session <- new_session(graph, state$config)
  state$monitor <- .Call(cpp_monitor_new, state$session$.link, graph$.notes$batch_reads)
  open_monitored_session(state, hooks)
  members <- list(
    graph = graph, session = state$session, .state = state,
    run = function(fetches, feed_dict = NULL) run_with_hooks(state, fetches, feed_dict),
    run_step_fn = function(step_fn, ...) run_step_fn(state, step_fn, ...),
    should_stop = function() should_stop(state),
    close = function() close_monitored_session(state)
  )
  new_object(
    members, "tenterhook_monitored_session",
    active = list(global_step = function() monitor_step(state))
  )
}

open_monitored_session <- function(state, hooks) {
  take_over_directory(state)
  state$lifetime <- new_lifetime()
  is_open <- FALSE
  on.exit(if (!is_open) abandon_run(state))
  hooks <- claim_directories(state, hooks, state$lifetime)
  restore_monitor(state, after_step = -1)
  # So that a recovery neither counts the steps anew nor adds to the graph again.
  state$hooks <- lapply(hooks, function(hook) {
    if (!is.null(hook[["num_steps"]])) {
      return(hook_stop_at_step(last_step = monitor_step(state) + hook$num_steps))
    }
    hook[["begin"]] <- NULL
    hook
  })
  loss <- publish_loss(.Call(cpp_find_loss, state$graph$.handle, NULL))
  state$run <- prepare_monitor_run(state, hooks, loss, loss, batches = Inf, frame = state$lifetime)
  with_hooks(state$run, {
    .Call(cpp_loop_open, state$run)
    .Call(cpp_loop_start, state$run$objects$link)
  })
  is_open <- TRUE
}

# A script that failed, and is run again, would otherwise be locked out by its own old session.
take_over_directory <- function(state) {
  if (is.null(state$directory)) return(invisible())
  holder <- the$directory_holders[[state$directory]]
  old <- if (!is.null(holder)) rlang::wref_key(holder)
  if (!is.null(old$run) && !old$is_busy && old$process == Sys.getpid()) {
    abandon_run(old)
    old$session$close()
    inform_user("Closed the monitored session that was left open on {.path {state$directory}}.")
  }
  state$process <- Sys.getpid()
  the$directory_holders[[state$directory]] <- rlang::new_weakref(state)
}

abandon_run <- function(state) {
  state$run <- NULL
  end_lifetime(state$lifetime)
}

open_run_of <- function(state) state$run %||% abort_as("unavailable", "This session is closed.")

should_stop <- function(state) {
  if (is.null(state$run)) return(TRUE)
  coord <- state$run$objects$coord
  if (!state$is_busy && .Call(cpp_monitor_is_exhausted, state$monitor)) {
    coord$request_stop("end of input")
  }
  coord$should_stop()
}

run_with_hooks <- function(state, fetches, feed_dict) {
  run <- open_run_of(state)
  check_given(fetches)
  force(fetches)
  check_named_list(feed_dict, allow_null = TRUE)
  local_busy(state)
  link <- run$objects$link
  results <- if (!.Call(cpp_run_stop_requested, link)) {
    with_hooks(run, .Call(cpp_loop_step, link, fetches, feed_dict))
  }
  if (is.null(results)) {
    abort_as("out_of_range", c(
      "The run has stopped: {(.Call(cpp_run_stop_reason, link))}.",
      i = "Ask {.code $should_stop()} before each step."
    ))
  }
  results[[1]]
}

run_step_fn <- function(.state, step_fn, ...) {
  max_recoveries <- 3
  check_function(step_fn)
  if (length(formals(args(step_fn))) == 0) {
    abort_argument("{.arg step_fn} must take {.arg step_context} as its first argument.")
  }
  open_run_of(.state)
  can_recover <- !is.null(.state$directory) && !.state$is_busy
  for (attempt in seq_len(if (can_recover) max_recoveries else 0)) {
    failure <- tryCatch(
      return(call_step_fn(.state, step_fn, ...)),
      tenterhook_unavailable = identity
    )
    if (is.null(.state$run) || isFALSE(failure$can_recover)) stop(failure)
    inform_user("Recovering from a failed step: {conditionMessage(failure)}")
    abandon_run(.state)
    open_monitored_session(.state, .state$hooks)
  }
  call_step_fn(.state, step_fn, ...)
}

call_step_fn <- function(.state, .step_fn, ...) {
  coord <- .state$run$objects$coord
  is_running <- TRUE
  on.exit(is_running <- FALSE)
  callCC(function(leave) {
    step_context <- new_object(class = "tenterhook_step_context", list(
      session = .state$session,
      run_with_hooks = function(fetches, feed_dict = NULL) {
        run_with_hooks(.state, fetches, feed_dict)
      },
      request_stop = function(reason = "requested by the step") {
        coord$request_stop(reason)
        if (is_running) leave(NULL)
      }
    ))
    .step_fn(step_context, ...)
  })
}

close_monitored_session <- function(state) {
  if (is.null(state$run)) return(invisible())
  local_busy(state)
  run <- state$run
  defer_call(call("abandon_run", state), environment())
  run$objects$coord$request_stop("closed")
  with_hooks(run, .Call(cpp_loop_finish, run$objects$link))
  if (!is.null(run$loss)) state$history <- read_history(run$history)
  fall_back_monitor(state)
  state$session$close()
}

#' @export
print.tenterhook_monitored_session <- function(x, ...) {
  title <- paste(c(if (is.null(x$.state$run)) "closed", "monitored session"), collapse = " ")
  print_summary(title, c(
    "global step" = format_count(x$global_step), checkpoint_dir = x$.state$directory,
    members = toString(ls(x))
  ))
  invisible(x)
}

#' @export
print.tenterhook_step_context <- function(x, ...) {
  print_summary("step context", c(members = toString(ls(x))))
  invisible(x)
}
