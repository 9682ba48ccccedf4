#' Train an estimator
#'
#' `train()` feeds a model batch after batch, until the input ends, a step limit is reached, or a
#' hook asks to stop. It changes the model in place, and training again carries on from the weights
#' that the model has. For a data frame, [fit()][fit.tenterhook_estimator] is the shorter way.
#' `vignette("styles")` compares the two.
#'
#' Escape or Ctrl-C stops training between steps. The weights and the
#' [training_history()] are kept, then and after an error, and training again on the
#' same input resumes where it stopped. See `vignette("checkpoints")`.
#'
#' @param object An estimator, which is changed in place. For a [trainer()], see its page.
#' @param input_fn A function from [input_fn()].
#' @param steps A whole number: the most steps to run now. `NULL` runs to the end of
#'   the input.
#' @param hooks A hook, a list of hooks, or `NULL`. See [session_run_hook()]. A
#'   [hook_nan_tensor()], a [hook_history_saver()] and a [hook_progress_bar()] are
#'   added unless you give your own.
#' @param max_steps A whole number: the global step at which to stop. Give it or
#'   `steps`, not both.
#' @param saving_listeners A [checkpoint_listener()], a list of them, or `NULL`. They are
#'   told of each checkpoint in the [model_dir()].
#' @param ... Not used.
#' @param view_metrics A flag: whether to show the loss and the metrics while the model trains. They
#'   appear in the IDE's viewer, or else in a plot. See `vignette("interactive")`.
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
                                       max_steps = NULL, saving_listeners = NULL, ...,
                                       view_metrics = FALSE) {
  check_dots_unused(...)
  check_flag(view_metrics)
  check_count(steps, allow_null = TRUE)
  check_count(max_steps, allow_null = TRUE)
  check_at_most_one(steps, max_steps)
  train_model(
    object, input_fn, as_hook_list(hooks), steps, max_steps, as_listeners(saving_listeners),
    view_metrics = view_metrics
  )
}

# `evaluation` is the settings of an eval_spec(), or NULL. fit() gives the input of its `all_rows`,
# and a function that returns any `held_out` parts once the weights are final.
train_model <- function(object, input_fn, hooks, steps = NULL, max_steps = NULL, listeners = list(),
                        evaluation = NULL, view_metrics = FALSE, all_rows = NULL,
                        held_out = function(predicted) NULL) {
  check_given(input_fn)
  force(hooks)
  force(listeners)
  check_not_training(object)
  invisible(in_job(state_of(object)$config, "train", function(job) {
    input <- resolve_input(input_fn, object, "input_fn")
    adapt_to_input(object, input)
    hooks <- c(hooks, finishing_hooks(object, all_rows %||% input, !is.null(all_rows), held_out))
    input <- shard_input(input, state_of(object)$config, job, "train")
    shows <- view_metrics && is_chief(state_of(object)$config)
    train_rank(object, input, hooks, steps, max_steps, listeners, evaluation, shows, job)
  }))
}

train_rank <- function(object, input, hooks, steps, max_steps, listeners, evaluation, view_metrics,
                       job) {
  state <- state_of(object)
  directory <- output_dir(object)
  is_fit <- state$starts_afresh
  if (!uses_strategy(state$config, "mpi")) hooks <- wait_for_model(object, hooks)
  if (is_chief(state$config)) {
    local_directory_locks(directory, hooks)
    take_up_weights(state$model, object)
  }
  share_model(object, job)
  hooks <- without_waiters(object, hooks)

  first_step <- trained_steps(object)
  limit <- steps %||% if (!is.null(max_steps)) max_steps - first_step
  # A run that failed on its last step still owes its ending and its checkpoint.
  is_resumed <- .Call(cpp_weights_are_resumable, weights_of(object))
  if (isTRUE(limit < 0) || (isTRUE(limit == 0) && !is_resumed)) {
    inform_user("Nothing to do: the model is at step {format_count(first_step)} already.")
    state$history <- read_history(.Call(cpp_history_new), "step limit")
    return(state$history)
  }

  run <- prepare_run(object, input, "train", replicas = count_replicas(state$config, job))
  run <- distribute_run(run, object, job)
  run$seed <- from_chief(job, run$seed %||% state$config$tf_random_seed %||% draw_seed())
  run$has_user_hooks <- !all(have_trait(hooks, "is_ours"))
  run$input_batches <- run$batches
  run <- with_driver_input(state$model, run)
  run$batches <- min(run$batches, limit)
  evaluator <- if (!is.null(evaluation)) evaluation_hook(object, evaluation, run, job)
  hooks <- c(
    drop_null(list(evaluator)), hooks, run$spec$hooks,
    if (!is.null(limit)) list(hook_stop_at_step(limit))
  )
  check_metric_sources(hooks)
  if (!is_resumed) check_patience(hooks, run$batches, evaluator$steps)
  hooks <- c(hooks, default_recording_hooks(state$config, directory, hooks))
  if (!is.null(state$series)) hooks <- name_checkpoints(hooks, directory, state$series)
  if (is_chief(state$config)) hooks <- prepare_model_saver(hooks, directory, first_step, listeners)
  hooks <- hooks_of_rank(hooks, state$config)
  run$goal <- goal_of(hooks)
  view <- if (view_metrics) open_live_view(run, describe_model(state$model))
  run_training(object, run, c(hooks, view$hooks), function(history, failure) {
    if (view_metrics) view$finish(history)
    if (identical(failure, "interrupted")) explain_interrupt(object, is_fit)
  })
  if (trained_steps(object) > 0) run_exporters(evaluation$exporters, object)
  explain_short_run(state$history, steps)
  explain_ending(state$model, object)
  state$history
}

# Only the input tells a model of its offsets, or that its response is a survival time.
adapt_to_input <- function(object, input) {
  state <- state_of(object)
  if (trained_steps(object) == 0) state$model <- adapted_model(state$model, input)
}

explain_short_run <- function(history, steps) {
  if (!is.null(steps) && history$stop_reason == "end of input") {
    inform_user("Training completed after {format_steps(history$steps_run)} but
                 {format_steps(steps)} was specified.")
  } else if (history$steps_run == 0) {
    inform_user("The run stopped before its first step ({history$stop_reason}).")
  }
}

# The estimator that fit() was training is out of the user's reach.
explain_interrupt <- function(object, is_fit) {
  if (is_fit) {
    inform_user(c(
      "Interrupted, so {.fn fit} returns no model.",
      i = "To get the best model so far after a minute, give it
           {.code hooks = hook_stop_after(60)}."
    ))
  } else if (trained_steps(object) == 0) {
    inform_user("Interrupted. The model has not been trained.")
  } else {
    inform_user(c(
      "Interrupted at step {format_count(trained_steps(object))}. The model keeps its weights and
       its {.fn training_history}.",
      i = "Train it again on the same input to go on from there."
    ))
  }
}

check_not_training <- function(object) {
  if (.Call(cpp_weights_in_use, weights_of(object))) {
    abort_argument("Can't train a model from inside one of its own hooks.")
  }
}

# `report(history, failure)` is called however the run ends.
run_training <- function(object, run, hooks, report) {
  state <- state_of(object)
  failure <- "error"
  on.exit(suspendInterrupts({
    history <- history_of_run(run, failure)
    finish_training(object, run, history)
    report(history, failure)
  }))
  starts_warm <- trained_steps(object) == 0 && !is.null(state$warm_start)
  if (starts_warm && is_chief(state$config)) warm_start(run, state)
  if (trained_steps(object) == 0 && !is.null(state$given_weights)) {
    load_given_weights(state$given_weights, run$weights, run$graph_object, is_training = TRUE)
  }
  state$blueprint <- run$blueprint
  state$seed <- run$seed
  state$layers <- .Call(cpp_graph_layers, run$graph)
  if (any(have_trait(hooks, "saves_checkpoints"))) {
    state$flat_origin <- state$flat_origin %||% flatten_tree(state$model$origin)
    metadata <- model_metadata(run$seed, run$blueprint, state$flat_origin)
    .Call(cpp_weights_set_metadata, run$weights, metadata)
  }
  withCallingHandlers(
    execute_training(run, hooks),
    interrupt = function(condition) failure <<- "interrupted"
  )
  failure <- NULL
}

execute_training <- function(run, hooks) {
  on.exit(lapply(list(run$input, run$driver_input), close_input))
  defaults <- list(hook_nan_tensor("loss"), hook_history_saver(), hook_progress_bar())
  run <- attach_hooks(run, hooks, defaults)
  # A model's with_driver_input() may have given the run another way to `execute`.
  with_hooks(run, if (is.null(run[["execute"]])) .Call(cpp_train, run) else run$execute(run))
}

# Keeps the run's history, and leaves the estimator usable or untrained, however the run ended.
finish_training <- function(object, run, history) {
  state <- state_of(object)
  state$history <- history
  if (trained_steps(object) == 0) {
    forget_training(object)
  } else if (!.Call(cpp_weights_are_finite, run$weights)) {
    fall_back(object)
  }
  if (!is.null(state$given_weights) && trained_steps(object) > 0) state$given_weights <- NULL
}
