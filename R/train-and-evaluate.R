#' Train and evaluate in one run
#'
#' `train_and_evaluate()` trains as [train()] does, and evaluates the live weights at an interval
#' and once more at the end. The metrics reach the history, the event files and the training hooks,
#' such as [hook_early_stopping()].
#'
#' The interval is `every_n_steps` or `every_n_epochs`. With neither, evaluations are at
#' least `throttle_secs` apart and, if [run_config()] has `save_checkpoints_steps`, fall on
#' those steps.
#'
#' @param object An estimator. It is changed in place.
#' @param train_spec A `train_spec()`.
#' @param eval_spec An `eval_spec()`.
#' @param ... Not used.
#' @inheritParams train
#' @param input_fn A function from [input_fn()].
#' @param max_steps A whole number: the global step at which to stop, or `NULL`.
#' @param hooks A hook, a list of hooks, or `NULL`.
#' @param steps A whole number: the most batches to score. `NULL` scores the whole input.
#' @param name A string, or `NULL`. Events go to `eval_<name>` instead of `eval`.
#' @param exporters An [exporter][exporter_latest], a list of them, or `NULL`.
#' @param start_delay_secs,throttle_secs Numbers: the least wait before the first
#'   evaluation, and between two. Unless it is given, the first wait is no longer than
#'   the others.
#' @param every_n_steps,every_n_epochs At most one whole number.
#' @returns The run's [history][training_history], invisibly; or a spec.
#' @examples
#' set.seed(1)
#' held_out <- sample(150, 50)
#' model <- dnn_classifier(32, column_numeric(names(iris)[1:4]), n_classes = 3)
#' history <- train_and_evaluate(
#'   model,
#'   train_spec(
#'     input_fn(Species ~ ., data = iris[-held_out, ], batch_size = 10, num_epochs = 500),
#'     hooks = hook_early_stopping("average_loss", patience = 3)
#'   ),
#'   eval_spec(input_fn(Species ~ ., data = iris[held_out, ]), every_n_epochs = 5)
#' )
#' history
#' plot(history, method = "base")
#' @export
train_and_evaluate <- function(object, ...) UseMethod("train_and_evaluate")

#' @export
train_and_evaluate.default <- function(object, ...) check_estimator(object)

#' @rdname train_and_evaluate
#' @rawNamespace S3method(tensorflow::train_and_evaluate, tenterhook_estimator)
#' @export
train_and_evaluate.tenterhook_estimator <- function(object, train_spec, eval_spec, ...,
                                                    view_metrics = FALSE) {
  check_dots_unused(...)
  check_flag(view_metrics)
  check_inherits(train_spec, "tenterhook_train_spec", "a `train_spec()`")
  check_inherits(eval_spec, "tenterhook_eval_spec", "an `eval_spec()`")
  training <- train_spec$args
  train_model(
    object, training$input_fn, training$hooks,
    max_steps = training$max_steps, evaluation = eval_spec$args, view_metrics = view_metrics
  )
}

#' @rdname train_and_evaluate
#' @export
train_spec <- function(input_fn, max_steps = NULL, hooks = NULL) {
  check_function(input_fn)
  check_count(max_steps, allow_null = TRUE)
  hooks <- as_hook_list(hooks)
  new_verb_spec("train_spec", input_fn = input_fn, max_steps = max_steps, hooks = hooks)
}

#' @rdname train_and_evaluate
#' @export
eval_spec <- function(input_fn, steps = NULL, name = NULL, hooks = NULL, exporters = NULL,
                      start_delay_secs = 120, throttle_secs = 600, every_n_steps = NULL,
                      every_n_epochs = NULL) {
  check_function(input_fn)
  check_count(steps, allow_null = TRUE)
  check_file_name(name, allow_null = TRUE)
  check_number(start_delay_secs, min = 0)
  check_number(throttle_secs, min = 0)
  check_count(every_n_steps, allow_null = TRUE)
  check_count(every_n_epochs, allow_null = TRUE)
  check_at_most_one(every_n_steps, every_n_epochs)
  counts <- !is.null(every_n_steps %||% every_n_epochs)
  new_verb_spec(
    "eval_spec",
    input_fn = input_fn, steps = steps, name = name, hooks = as_hook_list(hooks),
    exporters = as_exporters(exporters),
    start_delay_secs = if (!missing(start_delay_secs)) start_delay_secs,
    throttle_secs = if (counts && missing(throttle_secs)) 0 else throttle_secs,
    every_n_steps = every_n_steps, every_n_epochs = every_n_epochs
  )
}

new_verb_spec <- function(.kind, ...) {
  classes <- c(paste0("tenterhook_", .kind), "tenterhook_verb_spec", .kind)
  structure(list(args = list(...)), class = classes)
}

#' @export
print.tenterhook_verb_spec <- function(x, ...) {
  settings <- x$args
  settings$hooks <- if (length(settings$hooks) > 0) vapply(settings$hooks, hook_label, "")
  settings$exporters <- if (length(settings$exporters) > 0) lapply(settings$exporters, `[[`, "name")
  print_summary(class(x)[[3]], format_settings(settings))
  invisible(x)
}

# Returns the hook that evaluates during the training `run`. The evaluation is built now, so that
# bad data or a missing metric is found before training, and it stays open until `frame` exits.
evaluation_hook <- function(object, settings, run, job, frame = parent.frame()) {
  input <- resolve_input(settings$input_fn, object, "input_fn")
  prepare <- function(...) {
    prepare_evaluation(object, input, settings$steps, settings$hooks, job, ...)
  }
  kept <- prepare(run$blueprint, follows_training = length(settings$hooks) == 0)
  metric_names <- c(names(kept$spec$eval_metric_ops), "loss")
  check_exporters(settings$exporters, object, metric_names)
  writer <- local_evaluation_writer(object, settings$name, frame)
  input <- kept$source
  kept$seed <- run$seed
  # The user's hooks may add to the graph in each begin(), so they need a new one each time.
  can_keep <- on_all_ranks(job, length(c(settings$hooks, kept$spec$hooks)) == 0)
  kept <- if (can_keep) open_verb(kept, kept$hooks, frame = frame)
  evaluate <- function() {
    evaluation <- kept %||% prepare()
    if (!can_keep) evaluation <- open_verb(evaluation, evaluation$hooks)
    metrics <- scalar_metrics(compute_metrics(evaluation, writer))
    run_exporters(settings$exporters, object, metrics)
    metrics
  }
  # With nothing to write, export or close, the engine evaluates without entering R.
  if (can_keep && is.null(writer) && length(settings$exporters) == 0 && !is_stream(input)) {
    evaluate <- kept$verb
  }

  steps <- settings$every_n_steps %||% state_of(object)$config$save_checkpoints_steps
  if (!is.null(settings$every_n_epochs)) {
    steps <- from_chief(job, settings$every_n_epochs * count_steps_in_epoch(run, job))
  }
  new_hook(
    "evaluation",
    steps = steps, secs = settings$throttle_secs,
    first_secs = settings$start_delay_secs %||%
      if (is.null(steps)) min(120, settings$throttle_secs) else 0,
    evaluate = evaluate, is_ours = TRUE, gives = metric_names
  )
}

count_steps_in_epoch <- function(run, job) {
  shards <- if (is.null(run$source$stream$own_files)) 1 else job$size
  count_rows(run$source) / shards / run$input$batch_size
}
