#' The modes of a model function
#'
#' @returns A table, read with `$`, of the strings that a model function gets as
#'   its `mode`: `TRAIN` is `"train"`, `EVAL` is `"eval"` and `PREDICT` is
#'   `"infer"`.
#' @examples
#' mode_keys()$PREDICT
#' @export
mode_keys <- function() {
  new_table(list(TRAIN = "train", EVAL = "eval", PREDICT = "infer"), "mode_keys()", "mode keys")
}

#' The standard keys of collections
#'
#' The engine fills only those that [get_collection()] lists. The rest are TensorFlow's
#' names, for model functions to use as they like.
#'
#' @returns A table of strings, read with `$`.
#' @examples
#' graph_keys()$TRAINABLE_VARIABLES
#' @export
graph_keys <- function() {
  keys <- c(
    "activations", "asset_filepaths", "biases", "concatenated_variables", "cond_context",
    "eval_step", "global_step", "init_op", "local_init_op", "local_resources", "local_variables",
    "losses", "metric_variables", "model_variables", "moving_average_variables", "queue_runners",
    "ready_for_local_init_op", "ready_op", "regularization_losses", "resources",
    "saveable_objects", "savers", "summaries", "summary_op", "trainable_resource_variables",
    "trainable_variables", "train_op", "update_ops", "variables", "weights", "while_context"
  )
  key_table(
    c(keys, GLOBAL_VARIABLES = "variables", TABLE_INITIALIZERS = "table_initializer"),
    "graph_keys()", "graph keys"
  )
}

#' The standard names of metrics, predictions and tasks
#'
#' `metric_keys()` names the columns that [evaluate()] gives for a canned estimator. Its
#' keys with `_AT_` in their name are templates for [sprintf()], for a model function's own
#' metrics. `prediction_keys()` names predictions, and `task_type()` the roles in a
#' TensorFlow cluster.
#'
#' @returns A table of strings, read with `$`.
#' @examples
#' metric_keys()$LOSS_MEAN
#' sprintf(metric_keys()$RECALL_AT_THRESHOLD, 0.25)
#' prediction_keys()
#' task_type()
#' @export
metric_keys <- function() {
  keys <- c(
    "accuracy", "accuracy_baseline", "auc", "loss", "precision", "recall",
    AUC_PR = "auc_precision_recall",
    LABEL_MEAN = "label/mean",
    LOSS_MEAN = "average_loss",
    LOSS_REGULARIZATION = "regularization_loss",
    PREDICTION_MEAN = "prediction/mean",
    ACCURACY_AT_THRESHOLD = "accuracy/positive_threshold_%g",
    PRECISION_AT_THRESHOLD = "precision/positive_threshold_%g",
    RECALL_AT_THRESHOLD = "recall/positive_threshold_%g",
    PRECISION_AT_RECALL = "precision_at_recall_%g",
    RECALL_AT_PRECISION = "recall_at_precision_%g",
    SENSITIVITY_AT_SPECIFICITY = "sensitivity_at_specificity_%g",
    SPECIFICITY_AT_SENSITIVITY = "specificity_at_sensitivity_%g",
    AUC_AT_CLASS = "auc/class%d",
    AUC_AT_NAME = "auc/%s",
    AUC_PR_AT_CLASS = "auc_precision_recall/class%d",
    AUC_PR_AT_NAME = "auc_precision_recall/%s",
    PROBABILITY_MEAN_AT_CLASS = "probability_mean/class%d",
    PROBABILITY_MEAN_AT_NAME = "probability_mean/%s"
  )
  key_table(keys, "metric_keys()", "metric keys")
}

#' @rdname metric_keys
#' @export
prediction_keys <- function() {
  keys <- c(
    "all_class_ids", "all_classes", "class_ids", "classes", "logistic", "logits", "predictions",
    "probabilities", "top_k"
  )
  key_table(keys, "prediction_keys()", "prediction keys")
}

#' @rdname metric_keys
#' @export
task_type <- function() {
  key_table(c("chief", "evaluator", "master", "ps", "worker"), "task_type()", "task types")
}

# A key with no name goes under itself in upper case, which is spelt out so that no locale moves it.
key_table <- function(keys, label, title) {
  given <- names2(keys)
  names(keys) <- ifelse(nzchar(given), given, chartr("a-z", "A-Z", keys))
  new_table(as.list(keys[order(names(keys), method = "radix")]), label, title)
}
