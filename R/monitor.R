#' Run a step until the data ends
#'
#' A monitor repeats a step of your own, on the loop that estimators use, so every
#' [hook][session_run_hook] can watch it. Each call of `run_steps()` is one run: its hooks begin and
#' end, and the global step and the iterators carry on from the last. An error of class
#' `tenterhook_out_of_range`, as from [next_batch()], ends the run quietly. `vignette("styles")`
#' says when to use a monitor, and how it differs from a [monitored_session()] and a
#' [training_monitor()].
#'
#' Hooks can fetch `"global_step"`, the variables, and the elements of any named list that
#' `step` returns. `"loss"` is the element of that name, or else what [minimize()] was given.
#' Within `step`, layers such as [layer_dropout()] are in training mode.
#'
#' @section In a graph:
#' Inside [with_graph()], `step` is called once and returns the fetches, which then run in
#' `session` without entering R. If `step` has parameters, that call waits for the first
#' `run_steps()`, and later runs must give it the same arguments or none.
#'
#' @section In eager mode:
#' Elsewhere, `step` is called for each step. The monitor learns of a variable or an iterator
#' when a step first uses it, and that is when a checkpoint's value is restored to it. Variables
#' that share a name are numbered in that order, so name them if the order can vary.
#'
#' An eager step can't be fed or traced, and its learning rate is out of a hook's reach. It
#' finds the end of its input only after `before_run`. A first Ctrl-C waits for the step to end.
#' A step that is cut short keeps what it has changed, and is not counted; if it has changed
#' nothing, its batches come again.
#'
#' @param step A function. See the sections below.
#' @param session A session of the current graph. In eager mode it must be `NULL`.
#' @param initialize A function of no arguments, or `NULL`. It is called once, before `step`
#'   and before any checkpoint is loaded. In a graph, the operations that it returns are run,
#'   and it may be such an operation itself.
#' @param hooks A hook, a list of hooks, or `NULL`.
#' @param checkpoint_dir A string, or `NULL` for the `model_dir` of `config`. With neither, nothing
#'   is written. The monitor starts from the newest checkpoint there, and writes checkpoints and
#'   summaries as [train()] does. An iterator goes on from its saved place, unless a run finished
#'   its input.
#' @param config A [run_config()] for the intervals of saving and, in eager mode, the seed; or
#'   `NULL`.
#' @param variables In eager mode, a variable or a list of them to restore at once and to save
#'   whether or not a step uses them; or `NULL`. A layer's are `trainable_variables(layer(x))`.
#' @param monitor A monitor.
#' @param num_steps A whole number: the most steps to run now. `NULL` runs until the input ends
#'   or a hook asks to stop.
#' @param ... Arguments for `step`. Name `num_steps` too if one of them is called `n`.
#' @returns `monitor()` returns a monitor, which has `$global_step`; [training_history()] gives
#'   the losses of its last run. `run_steps()` returns the number of steps that it ran.
#' @examples
#' input <- input_fn(mpg ~ wt, data = mtcars, batch_size = 8, num_epochs = 50)
#' iterator <- as_iterator(input)
#' line <- layer_dense(units = 1)
#' step <- function() {
#'   batch <- next_batch(iterator)
#'   minimize(optimizer_sgd(0.05), loss_mean_squared_error(batch$labels, line(batch$features)))
#' }
#' run_steps(monitor(step, hooks = hook_logging_tensor("loss", every_n_iter = 50)))
#'
#' # The same step, compiled.
#' iterator <- as_iterator(input)
#' graph <- new_graph()
#' session <- new_session(graph)
#' run_steps(with_graph(graph, monitor(step, session)))
#' session$run("dense/kernel")
#' @export
monitor <- function(step, session = NULL, initialize = NULL, hooks = NULL, checkpoint_dir = NULL,
                    config = NULL, variables = NULL) {
  check_function(step)
  state <- new_monitor_state(checkpoint_dir, config)
  state$step <- step
  state$hooks <- as_hook_list(hooks)
  if (!is.null(state$config$session_config)) {
    abort_argument(c(
      "A monitor can't use the {.arg session_config} of its {.arg config}.",
      i = "Give it to {.fn new_session}, or set the option {.code tenterhook.threads}."
    ))
  }
  if (executing_eagerly()) {
    set_up_eager_monitor(state, session, initialize, variables)
  } else {
    set_up_graph_monitor(state, session, initialize, variables)
  }
  new_object(
    list(.state = state), "tenterhook_monitor",
    active = list(global_step = function() monitor_step(state))
  )
}

#' @rdname monitor
#' @export
run_steps <- function(monitor, num_steps = NULL, ...) {
  check_inherits(monitor, "tenterhook_monitor", "a `monitor()`")
  check_count(num_steps, min = 0, allow_null = TRUE)
  state <- monitor$.state
  local_busy(state)
  state$is_interrupted <- FALSE
  runs_eagerly <- is.null(state$session)
  check_step_arguments(state, ...)
  if (!runs_eagerly) build_step(state, ...)
  hooks <- claim_directories(state, state$hooks)
  restore_monitor(state, max(monitor_step(state), state$passed_over))

  run <- prepare_monitor_run(
    state, c(hooks, if (!is.null(num_steps)) list(hook_stop_at_step(num_steps))),
    state$fetches, if (runs_eagerly) "loss" else state$loss,
    body = if (runs_eagerly) function() take_eager_step(state, ...),
    batches = num_steps %||% Inf, defaults = list(hook_progress_bar()),
    saved_step = monitor_step(state)
  )
  steps <- run_monitor(state, run)
  if (runs_eagerly) {
    warn_of_unclaimed(state)
    pass_on_interrupt(state)
  }
  steps
}

run_monitor <- function(state, run) {
  failure <- "error"
  on.exit(suspendInterrupts({
    if (!is.null(run$loss)) state$history <- read_history(run$history, failure)
    fall_back_monitor(state)
    if (identical(failure, "interrupted")) {
      inform_user(c(
        "Interrupted at step {format_count(monitor_step(state))}. The variables keep their values.",
        i = "Call {.fn run_steps} again to go on from there."
      ))
    }
  }))
  steps <- withCallingHandlers(
    with_hooks(run, {
      .Call(cpp_loop_open, run)
      .Call(cpp_loop_run, run$objects$link)
    }),
    interrupt = function(condition) failure <<- "interrupted"
  )
  failure <- NULL
  steps
}

check_step_arguments <- function(.state, ...) {
  state <- .state
  is_built <- !is.null(state$fetches)
  if (is_built && ...length() == 0) return(invisible())
  declared <- formals(args(state$step))
  call <- as.call(c(quote(step), stats::setNames(as.list(seq_len(...length())), ...names())))
  matched <- tryCatch(match.call(args(state$step), call), error = function(error) {
    abort_argument("{.arg step} can't take the arguments in {.arg ...}.")
  })
  required <- names(declared)[vapply(declared, is_missing, NA)]
  absent <- setdiff(required, c(names(matched), "..."))
  if (length(absent) > 0) abort_argument("{.arg step} needs {.arg {absent}}, through {.arg ...}.")
}

# The first load, after which a damaged newer checkpoint is not warned of again.
restore_new_monitor <- function(state) {
  restore_monitor(state)
  saved <- if (!is.null(state$directory)) .Call(cpp_directory_step, state$directory)
  if (!isTRUE(is.na(saved))) state$passed_over <- saved
}

#' @export
print.tenterhook_monitor <- function(x, ...) {
  state <- x$.state
  print_summary(paste(if (is.null(state$session)) "eager" else "graph", "monitor"), c(
    "global step" = format_count(x$global_step), checkpoint_dir = state$directory,
    hooks = if (length(state$hooks) > 0) toString(vapply(state$hooks, hook_label, ""))
  ))
  invisible(x)
}
