#' What a model function returns
#'
#' Training needs `loss` and `train_op`, evaluation needs `loss`, and prediction
#' needs `predictions`. The parts that a mode does not need may be given all the
#' same.
#'
#' @param mode A string: the `mode` that the model function was given.
#' @param predictions A tensor, or a named list of tensors, each with one row for
#'   each example. Hooks can fetch them by name.
#' @param loss A scalar tensor.
#' @param train_op An operation, such as [minimize()] returns.
#' @param eval_metric_ops A named list of [metrics][metric_mean].
#' @param training_hooks,training_chief_hooks,evaluation_hooks,prediction_hooks A
#'   hook or a list of hooks for that mode. They run after the hooks given to the
#'   verb.
#' @param ... Not used.
#' @param export_outputs A named list of outputs from [`tf$estimator$export`][tf], each of which is
#'   a signature of a [SavedModel][export_savedmodel], or `NULL`.
#' @returns A spec.
#' @inherit estimator examples
#' @export
estimator_spec <- function(mode, predictions = NULL, loss = NULL, train_op = NULL,
                           eval_metric_ops = NULL, training_hooks = NULL, evaluation_hooks = NULL,
                           prediction_hooks = NULL, training_chief_hooks = NULL, ...,
                           export_outputs = NULL) {
  check_dots_unused(...)
  check_choice(mode, unlist(unclass(mode_keys()), use.names = FALSE))
  if (is_tensor(predictions)) predictions <- list(predictions = predictions)
  check_named_list(predictions, allow_null = TRUE)
  check_tensor(loss, allow_null = TRUE)
  # The promise is left unevaluated outside training, so that no optimizer's variables are made.
  if (mode != "train") train_op <- NULL
  check_that(
    train_op, is_tensor(train_op) && is.null(.Call(cpp_tensor_info, train_op)$dtype),
    "an operation, such as `minimize()` returns,", "train_op", allow_null = TRUE
  )
  check_metrics(eval_metric_ops)
  check_export_outputs(export_outputs)
  hooks <- list(
    train = c(
      lapply(as_hook_list(training_chief_hooks), with_traits, is_chief_only = TRUE),
      as_hook_list(training_hooks)
    ),
    eval = as_hook_list(evaluation_hooks),
    infer = as_hook_list(prediction_hooks)
  )
  structure(
    list(
      mode = mode, predictions = as_tensor_list(predictions %||% list(), "predictions"),
      loss = loss, train_op = train_op, eval_metric_ops = eval_metric_ops, hooks = hooks[[mode]],
      export_outputs = export_outputs
    ),
    class = "tenterhook_estimator_spec"
  )
}

check_metrics <- function(eval_metric_ops) {
  check_named_list(eval_metric_ops, allow_null = TRUE)
  if (inherits(eval_metric_ops, "tenterhook_metric")) {
    abort_argument("{.arg eval_metric_ops} must be a named list of metrics, not one metric.")
  }
  taken <- intersect(names(eval_metric_ops), c("loss", "global_step"))
  if (length(taken) > 0) {
    abort_argument("A metric can't be called {.val {taken}}, which {.fn evaluate} reports itself.")
  }
  for (name in names(eval_metric_ops)) {
    metric <- eval_metric_ops[[name]]
    is_pair <- is.list(metric) && length(metric) == 2 && all(vapply(metric, is_tensor, logical(1)))
    check_that(metric, is_pair, "a metric", paste0("eval_metric_ops$", name))
  }
}

#' @export
print.tenterhook_estimator_spec <- function(x, ...) {
  print_summary("estimator spec", format_settings(list(
    mode = x$mode, predictions = names(x$predictions), loss = x$loss, train_op = x$train_op,
    metrics = names(x$eval_metric_ops)
  )))
  invisible(x)
}
