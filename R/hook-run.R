# Hands a run's hooks to the engine, and their errors to the user.

# Gives `run` its `hooks` and the `objects` that they are called with. What they hold open is closed
# when `frame` exits.
attach_hooks <- function(run, hooks, defaults, frame = parent.frame()) {
  if (!shows_progress()) defaults <- defaults[!have_trait(defaults, "draws_progress")]
  hooks <- with_default_hooks(hooks, defaults)
  if (length(awaited_steps(hooks)) > 0) {
    abort_argument("Give {.fn hook_global_step_waiter} to the verb, not in a spec.")
  }
  if (is_quiet()) hooks <- hooks[!have_trait(hooks, "draws_progress")]
  run$hooks <- place_hooks(hooks, run$output_dir, frame)
  run$objects <- c(new_run_objects(run$graph_object, run$mode), history = run$history)
  if (any(have_trait(hooks, "draws_progress"))) {
    run$objects[c("draw_progress", "clear_progress")] <- local_progress(run, frame)
  }
  run
}

# Evaluates `code`, which calls the run's hooks. If it fails, says in which, and tells them all.
with_hooks <- function(run, code) {
  failure <- NULL
  outer <- the$hooked_graph
  the$hooked_graph <- run$graph_object
  on.exit({
    the$hooked_graph <- outer
    if (!is.null(failure)) report_failure(run$hooks, failure)
  })
  clear_progress <- run$objects[["clear_progress"]] %||% function() NULL
  result <- withCallingHandlers(
    with_current_graph(if (is.null(run[["body"]])) run$graph_object, code),
    condition = function(condition) clear_progress(),
    error = function(error) {
      blamed <- blame_hook(error, run$objects$link, run$hooks)
      failure <<- blamed %||% error
      if (!is.null(blamed)) stop(blamed)
    },
    interrupt = function(interrupt) failure <<- interrupt
  )
  failure <- NULL
  result
}

report_failure <- function(hooks, condition) {
  for (hook in hooks) if (!is.null(hook[["on_error"]])) hook$on_error(condition)
}

# If the error arose in a hook's callback, gives it back saying where; otherwise gives NULL.
blame_hook <- function(error, link, hooks) {
  callback <- .Call(cpp_run_callback, link)
  if (is.null(callback) || !is.list(error)) return(NULL)
  name <- names2(hooks)[[callback$hook]]
  # Hooks are numbered as the user gave them, without those of ours that go before.
  is_ours <- have_trait(hooks[seq_len(callback$hook)], "is_ours")
  if (is_ours[[callback$hook]]) return(NULL)
  number <- sum(!is_ours)
  error$hook <- if (nzchar(name)) name else number
  error$event <- hooks[[callback$hook]][["event_names"]][[callback$event]] %||% callback$event
  error$step <- callback$step
  where <- paste0(
    "In `", error$event, "` of hook ", if (nzchar(name)) dQuote(name, FALSE) else number,
    if (callback$step > 0) paste0(", at step ", format_count(callback$step)), "."
  )
  if (inherits(error, "rlang_error") && !is.function(error$footer)) {
    error$footer <- c(error$footer, i = where)
  } else {
    error$message <- paste0(error$message, "\n", where)
  }
  error
}
