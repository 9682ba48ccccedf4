#' Evaluate an estimator
#'
#' `evaluate()` runs a trained model over some data, and reports how well the model predicts them.
#' `loss` is the mean of the batches' losses, so with `loss_reduction = "sum"` it grows with the
#' batch size; `average_loss` is the loss for each example.
#'
#' | Model | Metrics, besides `loss` and `global_step` |
#' |---|---|
#' | Regressor | `average_loss`, `label/mean`, `prediction/mean` |
#' | Two classes | Those, `accuracy`, `accuracy_baseline`, `precision`, `recall`, and AUCs |
#' | More classes | `accuracy`, `average_loss` |
#' | Another family | `average_loss`, and those that [families] lists |
#' | Custom | The spec's `eval_metric_ops` |
#'
#' `auc` is the chance that an event scores above a non-event, and `auc_precision_recall` is the
#' average precision. Both are exact for up to 262,144 distinct scores, within 0.001 for more, and
#' `NA` if the data has only one class.
#'
#' Evaluating never changes the estimator. If a hook or the model function sets a variable, for
#' example to use averaged weights, only this evaluation sees the new value.
#'
#' @param object A trained estimator.
#' @param input_fn A function from [input_fn()]; or a data frame or a dataset, from which the
#'   model's own formula takes the features and the response.
#' @param steps A whole number: the most batches to score. `NULL` scores the whole
#'   input.
#' @param checkpoint_path A string: a checkpoint's prefix, or a directory whose newest
#'   checkpoint is used instead of the model's own weights, which stay as they are.
#' @param name A string, or `NULL`. The metrics are also written as events to the
#'   folder `eval_<name>`, or `eval`, of the [model_dir()].
#' @param hooks A hook, a list of hooks, or `NULL`. They run once for each batch.
#' @param simplify A flag: `TRUE` for a tibble, `FALSE` for a list.
#' @param ... Not used.
#' @returns A tibble of one row, or a named list.
#' @examples
#' model <- linear_classifier(column_numeric("wt", "drat"))
#' train(model, input_fn(am ~ wt + drat, data = mtcars, batch_size = 8, num_epochs = 50))
#' evaluate(model, input_fn(am ~ wt + drat, data = mtcars))
#' @export
evaluate <- function(object, ...) UseMethod("evaluate")

#' @export
evaluate.default <- function(object, ...) check_estimator(object)

#' @rdname evaluate
#' @rawNamespace S3method(tensorflow::evaluate, tenterhook_estimator)
#' @rawNamespace S3method(generics::evaluate, tenterhook_estimator)
#' @export
evaluate.tenterhook_estimator <- function(object, input_fn, steps = NULL, checkpoint_path = NULL,
                                          name = NULL, hooks = NULL, simplify = TRUE, ...) {
  check_dots_unused(...)
  check_count(steps, allow_null = TRUE)
  check_file_name(name, allow_null = TRUE)
  check_flag(simplify)
  hooks <- as_hook_list(hooks)
  check_given(input_fn)
  input_fn <- from_arrow(input_fn, "input_fn")
  if (is_table_like(input_fn)) {
    input_fn <- as_input_fn(evaluation_input(object, input_fn, checkpoint_path))
  }
  metrics <- in_job(state_of(object)$config, "evaluate", may_be_alone = TRUE, function(job) {
    input <- resolve_input(input_fn, object, "input_fn")
    evaluate_rank(object, input, steps, checkpoint_path, name, hooks, job)
  })
  if (!simplify) return(metrics)
  cells <- lapply(metrics, function(value) if (length(value) == 1) c(value) else list(value))
  `attr<-`(tibble::new_tibble(cells, nrow = 1L), "history", attr(metrics, "history"))
}

evaluation_input <- function(object, data, checkpoint_path) {
  state <- state_of(at_checkpoint(object, checkpoint_path))
  response <- state$blueprint$labels$keys %||% state$blueprint$labels$names
  if (is.null(response)) {
    abort_argument("This model does not know its response's name, so give an {.fn input_fn}.")
  }
  weights <- if (!has_fit_weights(state$model)) state$model$weight_column$key
  keys <- c(feature_keys(list(estimator = state)), weights)
  if (is_sparse(data) || sparse_key %in% keys) {
    data <- sparse_table(data, c(keys, response), state$blueprint, "input_fn")
  }
  if (is.matrix(data)) data <- matrix_columns(data, "input_fn")
  table_input(data, unique(keys), response, state$blueprint$terms, "input_fn")
}

evaluate_rank <- function(object, input, steps, checkpoint_path, name, hooks, job) {
  if (!uses_strategy(state_of(object)$config, "mpi")) hooks <- wait_for_model(object, hooks)
  if (is.null(job) || job$rank == 0) {
    object <- at_checkpoint(object, checkpoint_path)
  } else {
    object <- copy_estimator(object)
  }
  share_model(object, job)
  hooks <- without_waiters(object, hooks)
  writer <- local_evaluation_writer(object, name)
  run <- prepare_evaluation(object, input, steps, hooks, job)
  run <- open_verb(run, run$hooks, list(hook_progress_bar()))
  metrics <- compute_metrics(run, writer)
  if (any(have_trait(run$hooks, "records_history"))) {
    attr(metrics, "history") <- structure(read_history(run$history), is_evaluation = TRUE)
  }
  metrics$global_step <- trained_steps(object)
  metrics
}

# `...` go to prepare_run().
prepare_evaluation <- function(object, input, steps, hooks, job, ...) {
  config <- state_of(object)$config
  # Scoring one batch again and again would only give the same metrics.
  if (isTRUE(input$is_one_batch) && is.null(steps)) input$num_epochs <- 1
  run <- prepare_run(object, shard_input(input, config, job, "eval"), "eval", ...)
  run <- distribute_run(run, object, job)
  hooks <- c(hooks, run$spec$hooks, if (!is.null(steps)) list(hook_stop_at_step(steps)))
  if (is.null(run$input$num_epochs) && !any(have_trait(hooks, "can_stop"))) {
    abort_argument(c(
      "This evaluation would never end.",
      i = "Give {.arg steps}, or an input whose {.arg num_epochs} is not `NULL`."
    ))
  }
  run$batches <- min(run$batches, steps)
  run$hooks <- hooks_of_rank(hooks, config)
  run
}

# Evaluates the present weights in a run that is open, and records the metrics with any `writer`.
compute_metrics <- function(run, writer) {
  force(run)
  on.exit(close_input(run$input))
  metrics <- with_hooks(run, .Call(cpp_evaluate, run$verb))
  for (name in run$spec$ranked_metrics) if (is.nan(metrics[[name]])) metrics[[name]] <- NA_real_
  if (!is.null(writer)) {
    step <- .Call(cpp_weights_step, run$weights)
    .Call(cpp_writer_add, writer, unlist(scalar_metrics(metrics)), step)
  }
  metrics
}

scalar_metrics <- function(metrics) {
  is_number <- lengths(metrics) == 1 & !vapply(metrics, is.character, NA)
  lapply(metrics[is_number], as.double)
}

# The handle of a writer that closes when `frame` exits, or NULL if the model writes nothing.
local_evaluation_writer <- function(object, name, frame = parent.frame()) {
  directory <- output_dir(object, paste(c("eval", name), collapse = "_"))
  if (is.null(directory)) return(NULL)
  writer <- .Call(cpp_writer_new, directory)
  defer_call(call("close_evaluation_writer", writer), frame)
  writer
}

# The metrics are worth having even from a model whose directory is read-only.
close_evaluation_writer <- function(writer) {
  tryCatch(.Call(cpp_writer_flush, writer, TRUE), tenterhook_io = function(error) {
    warn_user("The evaluation was not recorded.", parent = error)
  })
}
