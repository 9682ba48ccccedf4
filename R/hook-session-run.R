#' Write a hook in R
#'
#' A hook watches and steers [train()], [evaluate()] or [predict()][predict.tenterhook_estimator].
#' The loop runs in C++ and enters R only for the callbacks that you give, on the
#' steps when they are due. Hooks run in the order given, then those of the
#' [estimator_spec()], then the defaults.
#'
#' @section Fetching values:
#' `before_run` returns `session_run_args()` to have tensors computed along with
#' the step, at no second forward pass and with no effect on the result. In every
#' estimator the names `"loss"` and `"global_step"` exist; in canned ones also
#' `"learning_rate"`, `"logits"`, `"labels"`, each prediction key, each variable,
#' and each layer, such as `"dnn/hiddenlayer_0"`. Only training has a learning rate, and
#' prediction has neither a loss nor labels.
#'
#' `values$results` then has the names and nesting that were asked for. A variable,
#' the global step included, shows its value after the step. Every other tensor is
#' computed from the weights before it. A hook may keep `values`, or any part of it; later steps
#' don't change what it has kept.
#'
#' @section The context:
#' * `$request_stop(reason)` ends the run after this step; `$stop_requested` says
#'   whether some hook has asked.
#' * `$global_step` is the number of training steps completed so far, `$epoch` the
#'   pass over the input, from 1, and `$mode` one of [mode_keys()].
#' * `$log_scalar(name, value)` sends a number to the history, the event file and
#'   hooks such as [hook_early_stopping()].
#' * `$session` is the [session][new_session]. It sees the current batch.
#' * `$original_args$fetches` is what the step itself computes: in training, the
#'   train op and the loss.
#'
#' `coord` has `$request_stop(reason)` and `$should_stop()`.
#'
#' @section Errors:
#' An error, warning or interrupt in a callback reaches you as it was raised. An
#' error also gains the fields `hook`, `event` and `step`, and a line that gives
#' them. The estimator keeps its weights and its [training_history()].
#'
#' @param begin A function of no arguments, called before the session exists. It
#'   may add to the graph; afterwards the graph is final.
#' @param after_create_session A function of `session` and `coord`.
#' @param before_run A function of `context`, called when a step's batch is ready.
#'   It must return `NULL` or `session_run_args()`.
#' @param after_run A function of `context` and `values`.
#' @param end A function of `session`, called when the run ends without an error.
#' @param on_error A function of `condition`, called when the run has failed or been
#'   interrupted, or `NULL`.
#' @param after_evaluate A function of `context` and `metrics`, a named list, called
#'   after each evaluation of [train_and_evaluate()], or `NULL`.
#' @param get_state,set_state Both functions, or both `NULL`. `get_state()` returns a
#'   named list of logical, numeric or character vectors, which is kept with the
#'   checkpoints; a resumed run passes it to `set_state(state)`, after `begin`.
#' @param fetches A tensor, a name or a nested list of those, to fetch on each due
#'   step. `values$results` takes its shape, and `before_run` is not needed.
#' @param every_n_steps,every_n_secs At most one number: the hook is due on a run's first step and
#'   then at this interval. Seconds count from the end of the hook's last call. By default it is due
#'   on every step.
#' @param ... Tensors, operations, names, or nested lists of those.
#' @param .feed_dict A list of R values, named by the tensors that they replace in
#'   this step. Two hooks can't feed the same tensor.
#' @param .options `run_options()` or `NULL`.
#' @param trace_level A string. With `"FULL_TRACE"`, `values$run_metadata` is a data
#'   frame of the step's kernels: their `node`, `op`, `start` and `seconds`.
#' @returns A hook, or for `session_run_args()` a request.
#' @examples
#' stop_when_good <- session_run_hook(
#'   before_run = function(context) session_run_args(loss = "loss"),
#'   after_run = function(context, values) {
#'     if (values$results$loss < 300) context$request_stop("good enough")
#'   }
#' )
#' model <- linear_regressor(column_numeric("wt"), optimizer = optimizer_adam(0.5))
#' input <- input_fn(mpg ~ wt, data = mtcars, batch_size = 32, num_epochs = 1000)
#' train(model, input, hooks = stop_when_good)$stop_reason
#'
#' show_kernels <- session_run_hook(
#'   before_run = function(context) session_run_args(.options = run_options("FULL_TRACE")),
#'   after_run = function(context, values) print(values$run_metadata)
#' )
#' train(model, input, steps = 1, hooks = show_kernels)
#' @export
session_run_hook <- function(
    begin = function() {
    },
    after_create_session = function(session, coord) {
    },
    before_run = function(context) {
    },
    after_run = function(context, values) {
    },
    end = function(session) {
    },
    on_error = NULL, after_evaluate = NULL, fetches = NULL, every_n_steps = NULL,
    every_n_secs = NULL, get_state = NULL, set_state = NULL) {
  check_function(begin, character(), allow_null = TRUE)
  check_function(after_create_session, c("session", "coord"), allow_null = TRUE)
  check_function(before_run, "context", allow_null = TRUE)
  check_function(after_run, c("context", "values"), allow_null = TRUE)
  check_function(end, "session", allow_null = TRUE)
  if (!is.null(fetches)) check_fetches(fetches)
  check_interval(every_n_steps, every_n_secs)
  check_function(on_error, "condition", allow_null = TRUE)
  check_function(after_evaluate, c("context", "metrics"), allow_null = TRUE)
  check_function(get_state, character(), allow_null = TRUE)
  check_function(set_state, "state", allow_null = TRUE)
  if (is.null(get_state) != is.null(set_state)) {
    abort_argument("Give both {.arg get_state} and {.arg set_state}, or neither.")
  }
  new_hook(
    "session_run",
    can_steer = TRUE,
    begin = unless_empty(begin),
    after_create_session = unless_empty(after_create_session),
    before_run = unless_empty(before_run),
    after_run = unless_empty(after_run),
    end = unless_empty(end),
    fetches = fetches,
    every_n_steps = every_n_steps,
    every_n_secs = every_n_secs,
    on_error = on_error,
    after_evaluate = after_evaluate,
    get_state = if (!is.null(get_state)) {
      function() flatten_vectors(get_state(), "The value of `get_state`")
    },
    set_state = if (!is.null(set_state)) function(entries) set_state(restore_vectors(entries))
  )
}

check_fetches <- function(fetches) {
  check_that(
    fetches, is.list(fetches) || is.character(fetches) || is_tensor(fetches),
    "a tensor, a name or a list of those", "fetches"
  )
}

# A callback with an empty body is not worth entering R for.
unless_empty <- function(callback) {
  code <- if (!is.null(callback)) body(callback)
  if (!(is_call(code, "{") && length(code) == 1)) callback
}

check_interval <- function(steps, seconds, required = FALSE, steps_arg = caller_arg(steps),
                           seconds_arg = caller_arg(seconds)) {
  check_count(steps, allow_null = TRUE, arg = steps_arg)
  check_number(seconds, above = 0, allow_null = TRUE, arg = seconds_arg)
  check_at_most_one(steps, seconds, required, x_arg = steps_arg, y_arg = seconds_arg)
}

#' @rdname session_run_hook
#' @export
session_run_args <- function(..., .feed_dict = NULL, .options = NULL) {
  # This can run on every step, so the common case checks nothing; the engine checks the fetches.
  if (!is.null(.feed_dict)) check_named_list(.feed_dict)
  args <- list(fetches = if (...length() > 0) list(...), feed_dict = .feed_dict)
  if (!is.null(.options)) {
    check_inherits(.options, "tenterhook_run_options", "`run_options()`")
    if (.options$trace_level == "FULL_TRACE") args$trace <- TRUE
  }
  `class<-`(args, "tenterhook_run_args")
}

#' @rdname session_run_hook
#' @export
run_options <- function(trace_level = "NO_TRACE") {
  check_choice(trace_level, c("NO_TRACE", "FULL_TRACE"))
  new_settings("run_options", trace_level = trace_level)
}

#' @export
print.tenterhook_run_args <- function(x, ...) {
  print_summary("session run args", format_settings(list(
    fetches = x$fetches, feeds = names(x$feed_dict)
  )))
  invisible(x)
}

# A hook that was saved calls these two functions by name, so their names must stay.
flatten_vectors <- function(vectors, what) {
  is_plain <- function(x) {
    typeof(x) %in% c("logical", "integer", "double", "character") && !is.object(x)
  }
  if (!is.list(vectors) || !is_named2(vectors) || !all(vapply(vectors, is_plain, NA))) {
    abort_argument("{what} must be a named list of logical, numeric or character vectors.")
  }
  flatten_tree(lapply(vectors, identity))
}

restore_vectors <- function(entries) {
  if ("names" %in% names(entries)) vectors_v1(entries) else restore_tree(entries)
}
