#' The modes of a model function
#'
#' @returns A table, read with `$`, of the strings that a model function gets as
#'   its `mode`: `TRAIN` is `"train"`, `EVAL` is `"eval"` and `PREDICT` is
#'   `"infer"`.
#' @examples
#' mode_keys()$PREDICT
#' @export
mode_keys <- function() {
  structure(
    list(TRAIN = "train", EVAL = "eval", PREDICT = "infer"),
    class = "tenterhook_table",
    label = "mode_keys()",
    title = "mode keys"
  )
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
  keys <- c(
    stats::setNames(keys, toupper(keys)),
    GLOBAL_VARIABLES = "variables", TABLE_INITIALIZERS = "table_initializer"
  )
  structure(
    as.list(keys[order(names(keys), method = "radix")]),
    class = "tenterhook_table", label = "graph_keys()", title = "graph keys"
  )
}
