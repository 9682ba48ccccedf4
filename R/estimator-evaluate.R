#' Evaluate an estimator
#'
#' Runs a trained model over an input and gives its metrics. `loss` is the mean of
#' the batches' losses, so in a canned estimator it grows with the batch size;
#' `average_loss` is the loss for each example.
#'
#' | Model | Metrics, besides `loss` and `global_step` |
#' |---|---|
#' | Regressor | `average_loss`, `label/mean`, `prediction/mean` |
#' | Two classes | Those, `accuracy`, `accuracy_baseline`, `precision`, `recall`, and AUCs |
#' | More classes | `accuracy`, `average_loss` |
#' | Custom | The spec's `eval_metric_ops` |
#'
#' The AUCs are `auc` and `auc_precision_recall`, each measured at 200 thresholds.
#'
#' @param object A trained estimator.
#' @param input_fn A function from [input_fn()].
#' @param steps A whole number: the most batches to score. `NULL` scores the whole
#'   input.
#' @param checkpoint_path,name Reserved for checkpoints and summaries. Must be `NULL`
#'   in this version.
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
  check_unavailable(checkpoint_path, "checkpoints")
  check_unavailable(name, "summaries")
  check_flag(simplify)
  hooks <- as_hook_list(hooks)
  input <- resolve_input(input_fn, object)
  check_trained(object)

  run <- prepare_run(object, input, "eval")
  run$batches <- min(run$batches, steps)
  all_hooks <- c(hooks, run$spec$hooks)
  if (is.infinite(run$batches) && !any(vapply(all_hooks, can_end_evaluation, logical(1)))) {
    abort_argument(c(
      "This evaluation would never end.",
      i = "Give {.arg steps}, or an input whose {.arg num_epochs} is not `NULL`."
    ))
  }
  if (!is.null(steps)) run$spec$hooks <- c(run$spec$hooks, list(hook_stop_at_step(steps)))
  metrics <- execute_run(run, cpp_evaluate, hooks, list(hook_progress_bar()))

  metrics$global_step <- trained_steps(object)
  if (simplify) {
    cells <- lapply(metrics, function(value) if (length(value) == 1) c(value) else list(value))
    metrics <- tibble::new_tibble(cells, nrow = 1L)
  }
  if ("history_saver" %in% hook_kinds(all_hooks)) {
    attr(metrics, "history") <- read_history(run$history)
  }
  metrics
}

# A `last_step` can't, because the global step stands still.
can_end_evaluation <- function(hook) hook$kind == "session_run" || !is.null(hook[["num_steps"]])
