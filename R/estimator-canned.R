#' Linear models and neural networks
#'
#' The canned estimators, with TensorFlow 1's defaults and variable names. A
#' regressor minimizes squared error and a classifier cross-entropy.
#'
#' A classifier's response is a factor, strings, logicals, or class ids from 0. Its
#' `classes` prediction holds the words of `label_vocabulary` or of a character
#' response, and otherwise the ids as text.
#'
#' Features are not scaled for you: use a `normalizer_fn`, or scale the data.
#'
#' @inheritParams estimator
#' @param feature_columns One or more [feature_columns()].
#' @param hidden_units Whole numbers: the width of each hidden layer.
#' @param n_classes A whole number, at least 2.
#' @param label_dimension A whole number: the columns of the response.
#' @param weight_column The name of a feature that weights each example, a numeric
#'   feature column, or `NULL`.
#' @param label_vocabulary A character vector with the label of each class, in
#'   order, or `NULL`.
#' @param optimizer An [optimizer][optimizers], or a string: `"Adagrad"`, `"Adam"`,
#'   `"Ftrl"`, `"RMSProp"` or `"SGD"`. A string has TensorFlow 1's settings, with a
#'   learning rate of 0.2 in a linear model and 0.05 in a network.
#' @param activation_fn The name of an activation, as in [layer_dense()], or a
#'   function of one tensor.
#' @param dropout A number, at least 0 and below 1: the share of each hidden layer's
#'   outputs to drop in training. `NULL` drops none.
#' @param partitioner,input_layer_partitioner These split variables over TensorFlow's
#'   parameter servers. They have no effect here, and say so once if they are set.
#' @param loss_reduction A string: a batch's loss is the `"sum"` of its examples'
#'   weighted losses, or that `"sum_over_batch_size"`.
#' @returns An estimator, for [train()], [evaluate()] and
#'   [predict()][predict.tenterhook_estimator].
#' @examples
#' model <- dnn_classifier(c(16, 8), column_numeric(names(iris)[1:4]), n_classes = 3)
#' train(model, input_fn(Species ~ ., data = iris, batch_size = 16, num_epochs = 100))
#' evaluate(model, input_fn(Species ~ ., data = iris))
#' @export
dnn_classifier <- function(hidden_units, feature_columns, model_dir = NULL, n_classes = 2L,
                           weight_column = NULL, label_vocabulary = NULL, optimizer = "Adagrad",
                           activation_fn = "relu", dropout = NULL, input_layer_partitioner = NULL,
                           config = NULL, loss_reduction = "sum",
                           warm_start_from = NULL) {
  note_no_effect(input_layer_partitioner)
  new_canned_estimator(
    canned_arguments(), classifier_head(n_classes, label_vocabulary),
    new_network(hidden_units, activation_fn, dropout)
  )
}

#' @rdname dnn_classifier
#' @export
dnn_regressor <- function(hidden_units, feature_columns, model_dir = NULL, label_dimension = 1L,
                          weight_column = NULL, optimizer = "Adagrad", activation_fn = "relu",
                          dropout = NULL, input_layer_partitioner = NULL, config = NULL,
                          loss_reduction = "sum",
                          warm_start_from = NULL) {
  note_no_effect(input_layer_partitioner)
  new_canned_estimator(
    canned_arguments(), regressor_head(label_dimension),
    new_network(hidden_units, activation_fn, dropout)
  )
}

#' @rdname dnn_classifier
#' @export
linear_classifier <- function(feature_columns, model_dir = NULL, n_classes = 2L,
                              weight_column = NULL, label_vocabulary = NULL, optimizer = "Ftrl",
                              config = NULL, partitioner = NULL, loss_reduction = "sum",
                              warm_start_from = NULL) {
  note_no_effect(partitioner)
  new_canned_estimator(canned_arguments(), classifier_head(n_classes, label_vocabulary))
}

#' @rdname dnn_classifier
#' @export
linear_regressor <- function(feature_columns, model_dir = NULL, label_dimension = 1L,
                             weight_column = NULL, optimizer = "Ftrl", config = NULL,
                             partitioner = NULL, loss_reduction = "sum",
                             warm_start_from = NULL) {
  note_no_effect(partitioner)
  new_canned_estimator(canned_arguments(), regressor_head(label_dimension))
}

# The arguments of the calling constructor, by name.
canned_arguments <- function() {
  args <- mget(names(formals(sys.function(sys.parent()))), parent.frame())
  absent <- names(args)[vapply(args, rlang::is_missing, logical(1))]
  if (length(absent) > 0) abort_argument("{.arg {absent}} must be given.")
  args
}

classifier_head <- function(n_classes, label_vocabulary) {
  check_count(n_classes, min = 2, max = 1e7)
  if (is.list(label_vocabulary)) label_vocabulary <- unlist(label_vocabulary)
  check_that(
    label_vocabulary,
    is.character(label_vocabulary) && !anyNA(label_vocabulary) && !anyDuplicated(label_vocabulary),
    "distinct strings", "label_vocabulary", allow_null = TRUE
  )
  if (!is.null(label_vocabulary) && length(label_vocabulary) != n_classes) {
    abort_argument("{.arg label_vocabulary} has {length(label_vocabulary)} label{?s}, but
                    {.arg n_classes} is {n_classes}.")
  }
  list(n_classes = n_classes, label_dimension = 1, vocabulary = label_vocabulary)
}

regressor_head <- function(label_dimension) {
  check_size(label_dimension)
  list(n_classes = 0, label_dimension = label_dimension)
}

new_network <- function(hidden_units, activation_fn, dropout) {
  if (is.list(hidden_units)) hidden_units <- unlist(hidden_units)
  check_that(
    hidden_units, are_whole(hidden_units) && all(hidden_units >= 1 & hidden_units <= 2^53),
    "positive whole numbers", "hidden_units"
  )
  check_number(dropout, min = 0, below = 1, allow_null = TRUE)
  list(
    hidden_units = hidden_units, activation = as_activation(activation_fn), dropout = dropout %||% 0
  )
}

as_weight_column <- function(weight_column) {
  if (is.null(weight_column)) return(NULL)
  if (is_string(weight_column)) return(column_numeric(!!weight_column))
  check_inherits(weight_column, "tenterhook_feature_column", "a column's name or a numeric column")
  weight_column
}

new_canned_estimator <- function(args, head, network = NULL) {
  force(args)
  check_choice(args$loss_reduction, c("sum", "sum_over_batch_size"), arg = "loss_reduction")
  model <- structure(
    list(
      columns = as_feature_columns(args$feature_columns, "feature_columns"),
      head = c(head, loss_reduction = args$loss_reduction),
      network = network,
      optimizer = as_optimizer(args$optimizer, if (is.null(network)) 0.2 else 0.05, "optimizer"),
      weight_column = as_weight_column(args$weight_column)
    ),
    class = "tenterhook_canned_model"
  )
  task <- canned_task(model)
  kind <- if (is.null(network)) "linear" else "dnn"
  own_class <- paste("tf_estimator", task, kind, task, sep = "_")
  new_estimator(model, args, c(own_class, paste0("tf_estimator_", task)))
}

canned_task <- function(model) if (model$head$n_classes > 0) "classifier" else "regressor"
