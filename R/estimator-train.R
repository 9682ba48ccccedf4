#' Train an estimator
#'
#' Runs the whole loop in the engine until the input ends, a step limit is reached,
#' or a hook asks to stop. Training again carries on from the weights that the
#' estimator has.
#'
#' Escape or Ctrl-C stops training between steps. The weights and the
#' [training_history()] are kept, then and after an error.
#'
#' @param object An estimator. It is changed in place.
#' @param input_fn A function from [input_fn()].
#' @param steps A whole number: the most steps to run now. `NULL` runs to the end of
#'   the input.
#' @param hooks A hook, a list of hooks, or `NULL`. See [session_run_hook()]. A
#'   [hook_nan_tensor()], a [hook_history_saver()] and a [hook_progress_bar()] are
#'   added unless you give your own.
#' @param max_steps A whole number: the global step at which to stop. Give it or
#'   `steps`, not both.
#' @param saving_listeners Reserved for checkpoints. Must be `NULL` in this version.
#' @param ... Not used.
#' @returns The run's [history][training_history], invisibly.
#' @examples
#' model <- linear_regressor(column_numeric("wt", "qsec"))
#' history <- train(model, input_fn(mpg ~ wt + qsec, data = mtcars, num_epochs = NULL), steps = 500)
#' history
#' @export
train <- function(object, ...) UseMethod("train")

#' @export
train.default <- function(object, ...) check_estimator(object)

#' @rdname train
#' @rawNamespace S3method(tensorflow::train, tenterhook_estimator)
#' @export
train.tenterhook_estimator <- function(object, input_fn, steps = NULL, hooks = NULL,
                                       max_steps = NULL, saving_listeners = NULL, ...) {
  check_dots_unused(...)
  check_count(steps, allow_null = TRUE)
  check_count(max_steps, allow_null = TRUE)
  check_at_most_one(steps, max_steps)
  check_unavailable(saving_listeners, "checkpoints")
  hooks <- as_hook_list(hooks)
  input <- resolve_input(input_fn, object)
  if (cpp_weights_in_use(weights_of(object))) {
    abort_argument("Can't train a model from inside one of its own hooks.")
  }

  state <- object$estimator
  first_step <- trained_steps(object)
  limit <- steps %||% if (!is.null(max_steps)) max_steps - first_step
  if (isTRUE(limit <= 0)) {
    inform_user("Nothing to do: the model is at step {format_count(first_step)} already.")
    state$history <- new_history(matrix(0, 0, 3), 0, "step limit")
    return(invisible(state$history))
  }

  run <- prepare_run(object, input, "train")
  run$batches <- min(run$batches, limit)
  state$schema <- run$schema
  state$seed <- run$seed <- run$seed %||% state$config$tf_random_seed %||% draw_seed()
  run_training(object, run, hooks, limit)

  if (!is.null(steps) && state$history$stop_reason == "end of input") {
    inform_user("Training completed after {format_steps(state$history$steps_run)} but
                 {format_steps(steps)} was specified.")
  }
  invisible(state$history)
}

run_training <- function(object, run, hooks, limit) {
  failure <- "error"
  on.exit(suspendInterrupts(finish_training(object, run, failure)))
  if (!is.null(limit)) run$spec$hooks <- c(run$spec$hooks, list(hook_stop_at_step(limit)))
  defaults <- list(hook_nan_tensor("loss"), hook_history_saver(), hook_progress_bar())
  withCallingHandlers(
    execute_run(run, cpp_train, hooks, defaults),
    interrupt = function(condition) failure <<- "interrupted"
  )
  failure <- NULL
}

# However the run ended: keeps its history, and leaves the estimator either usable or untrained.
finish_training <- function(object, run, failure) {
  state <- object$estimator
  state$history <- read_history(run$history, failure)
  has_trained <- trained_steps(object) > 0
  if (has_trained && cpp_weights_are_finite(run$weights)) return(invisible())
  state$weights <- state$schema <- state$seed <- NULL
  if (has_trained) {
    rlang::warn(
      "Training left weights that are not finite, so the model is untrained again.",
      class = "tenterhook_warning"
    )
  }
}
