#' Train by epochs, with callbacks
#'
#' A trainer runs a [train_config()] on the loop that estimators use. `train()` builds the
#' model, calls each callback's `setup_graph`, makes the graph final and runs exactly
#' `max_epoch` epochs, unless a hook or a callback stops it. Training again runs as many more;
#' after an error or an interrupt in an epoch, it finishes the run that was cut short.
#'
#' Callbacks are given the trainer, which has:
#' * `$global_step`, and `$epochs_completed` in this run.
#' * `$session`: the run's [session][new_session], without hooks. It sees the current batch,
#'   which can be fed as `"features/<column>"` and `"labels"`, and stays open after training.
#' * `$monitors`, whose `$put_scalar(name, value)` and `$put_summary(summary)` reach every
#'   [training_monitor()].
#' * `$set_is_training(flag)`: sets the model's `is_training` until it is set again. It starts
#'   each run as `TRUE`, and is the default of layers such as [layer_dropout()].
#' * `$request_stop(reason)`.
#'
#' The trainer logs each epoch's mean loss as the scalar `epoch_loss`, which
#' [hook_early_stopping()] can follow. [training_history()], [variable_value()] and
#' [model_dir()] take a trainer as they take an estimator. So do `summary()`, [evaluate()],
#' [predict()][predict.tenterhook_estimator], [predictor()], [set_weights()] and both exports.
#'
#' @param config A [train_config()].
#' @param trainer,object A trainer. It is changed in place. Register before it first trains.
#' @param callback A [callback()] or a hook.
#' @param monitor A [training_monitor()].
#' @param ... Not used.
#' @inheritParams train
#' @returns `trainer()` returns a trainer, and the `register_` functions return it invisibly.
#'   `train()` returns the run's [history][training_history], invisibly.
#' @examples
#' model <- function(features, labels, is_training) {
#'   logits <- features |> layer_dense(16, activation = "relu") |> layer_dense(3)
#'   loss <- loss_sparse_categorical_crossentropy(labels, logits, from_logits = TRUE)
#'   list(loss = loss, train_op = minimize(optimizer_adam(0.02), loss))
#' }
#' flowers <- input_fn(Species ~ ., data = iris, batch_size = 16)
#' job <- trainer(train_config(model, flowers, max_epoch = 3))
#' register_monitor(job, training_monitor_console())
#' register_callback(job, callback(after_epoch = function(trainer) {
#'   trainer$monitors$put_scalar("largest weight", max(abs(trainer$session$run("dense/kernel"))))
#' }))
#' train(job)
#' @export
trainer <- function(config) {
  check_inherits(config, "tenterhook_train_config", "a `train_config()`")
  state <- list2env(unclass(config)[c("callbacks", "monitors")], parent = emptyenv())
  state$is_set_up <- FALSE
  state$epochs_completed <- 0
  model <- new_trainer_model(config, state)

  members <- list(
    config = config, .state = state, .model = model, monitors = new_monitor_group(state),
    set_is_training = function(flag) set_is_training(state, flag),
    request_stop = function(reason = "requested by a callback") {
      check_string(reason)
      invisible(.Call(cpp_run_request_stop, running_link(state), reason))
    }
  )
  new_object(members, "tenterhook_trainer", active = list(
    global_step = function() trained_steps(model),
    epochs_completed = function() state$epochs_completed,
    session = function() state$session
  ), why_absent = "A trainer has no session before `before_train`.")
}

#' @rdname trainer
#' @export
register_callback <- function(trainer, callback) {
  check_can_register(trainer)
  check_callback(callback, "callback")
  state <- trainer$.state
  state$callbacks <- c(state$callbacks, list(callback))
  invisible(trainer)
}

#' @rdname trainer
#' @export
register_monitor <- function(trainer, monitor) {
  check_can_register(trainer)
  check_training_monitor(monitor, "monitor")
  state <- trainer$.state
  state$monitors <- c(state$monitors, list(monitor))
  invisible(trainer)
}

check_can_register <- function(trainer) {
  check_inherits(trainer, "tenterhook_trainer", "a `trainer()`")
  if (trainer$.state$is_set_up) {
    abort_argument("Can't register with a trainer that is set up. Do it before {.fn train}.")
  }
}

#' @rdname trainer
#' @rawNamespace S3method(tensorflow::train, tenterhook_trainer)
#' @export
train.tenterhook_trainer <- function(object, ..., # nolint: object_name_linter.
                                     view_metrics = FALSE) {
  check_dots_unused(...)
  check_flag(view_metrics)
  state <- object$.state
  model <- object$.model
  check_not_training(model)
  input <- resolve_input(object$config$dataflow, NULL, "dataflow")
  input$num_epochs <- object$config$max_epoch
  input$separates_epochs <- TRUE

  monitors <- if (is_chief(state_of(model)$config)) state$monitors
  state$open_monitors <- lapply(monitors, open_monitor, output_dir(model), environment())
  defer_call(call("end_trainer_run", state, model), environment())
  callbacks <- lapply(state$callbacks, as_trainer_hook, object)
  savers <- callbacks[saves_to(output_dir(model), callbacks)]
  hooks <- c(
    list(trainer_hook(state, model, vapply(savers, `[[`, "", "base_name"))),
    list(new_hook("epoch_loss", is_ours = TRUE, gives = "epoch_loss")),
    callbacks, monitor_hooks(state$open_monitors)
  )
  train_model(model, as_input_fn(input), hooks, view_metrics = view_metrics)
}

# Keeps the trainer's members up to date. It goes before the callbacks, which read them.
trainer_hook <- function(state, model, other_series) {
  new_hook(
    "session_run", is_ours = TRUE,
    begin = function() state$is_set_up <- TRUE,
    after_create_session = function(session, coord) {
      if (is.null(state$session) && !is.null(output_dir(model))) {
        series <- c(state_of(model)$series, setdiff(other_series, default_series))
        set_checkpoints_aside(output_dir(model), series, trained_steps(model))
      }
      .Call(cpp_link_keep_session, session$.link)
      state$session <- session
      state$session_weights <- weights_of(model)
      state$link <- session$.link
      state$epochs_completed <- .Call(cpp_run_epochs_completed, state$link)
      if (!is.null(state$starts_training)) set_is_training(state, state$starts_training)
    },
    after_epoch = function() state$epochs_completed <- .Call(cpp_run_epoch, state$link)
  )
}

end_trainer_run <- function(state, model) {
  state$link <- state$open_monitors <- state$starts_training <- NULL
  # The weights that the session holds were given up, as they were not finite.
  is_stale <- !rlang::is_reference(state$session_weights, state_of(model)$weights)
  if (!is.null(state$session) && is_stale) .Call(cpp_session_close, state$session$.link)
}

running_link <- function(state) {
  state$link %||% abort_as("unavailable", "This works only from `before_train` to `after_train`.")
}

set_is_training <- function(state, flag) {
  check_flag(flag)
  is_starting <- is.null(state$link) && (is.null(state$session) || !is.null(state$open_monitors))
  if (is_starting) state$starts_training <- flag else state$session$assign("is_training", flag)
  invisible()
}

#' @export
evaluate.tenterhook_trainer <- function(object, ...) { # nolint: object_name_linter.
  evaluate(as_loaded_model(object), ...)
}

#' @export
predict.tenterhook_trainer <- function(object, ...) predict(as_loaded_model(object), ...)

#' @export
export_savedmodel.tenterhook_trainer <- function(object, # nolint: object_name_linter.
                                                 export_dir_base, ...) {
  export_savedmodel(as_loaded_model(object), export_dir_base, ...)
}

# Like as_model(), but a trainer with `is_load` first takes up its checkpoint.
as_loaded_model <- function(object) {
  if (!inherits(object, "tenterhook_trainer")) return(object)
  take_up_trainer_weights(state_of(object$.model)$model, object$.model)
  object$.model
}

# The estimator behind a trainer, or the estimator itself.
as_model <- function(object) if (inherits(object, "tenterhook_trainer")) object$.model else object

#' @export
print.tenterhook_trainer <- function(x, ...) {
  print_summary("trainer", c(
    "global step" = format_count(x$global_step),
    "epochs completed" = format_count(x$epochs_completed),
    describe_job(x$config, x$.state$callbacks, x$.state$monitors)
  ))
  invisible(x)
}
