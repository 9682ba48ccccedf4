#' Linear models and neural networks
#'
#' These functions describe ready-made, or canned, models that are not yet trained. Give one to
#' [fit()][fit.tenterhook_estimator] with a formula and a data frame, or to [train()] with an
#' [input_fn()]. They have TensorFlow 1's defaults and variable names. With no `family`, a regressor
#' minimizes squared error and a classifier cross-entropy. A combined estimator, or wide and deep
#' model, adds the logits of a linear model to those of a network.
#'
#' A classifier's response is a factor, strings, logicals, or class ids from 0. Its `classes`
#' prediction holds the words of `label_vocabulary` or of a character response, and otherwise the
#' ids as text.
#'
#' [train()] does not scale the features: use a `normalizer_fn`, or scale the data.
#' [fit()][fit.tenterhook_estimator] does, and needs no feature columns.
#'
#' @section The network that `fit()` chooses:
#' With no `hidden_units`, `fit()` makes a network for a table, and keeps whatever else you state.
#' Its layers grow with the rows. It squashes each standardised number into a fixed range, cuts it
#' at its quantiles as [column_numeric_embedding()] does, and learns a scale for each input.
#'
#' It trains such a network on each of five [folds][auto_classifier], with AdamW, a falling rate and
#' averaged weights, and predicts their mean. That is an ensemble, which `train()` can't go on with,
#' and whose hooks see only the loss and the held-out scores. You get one network instead with
#' `epochs`, `batch_size`, `validation` or `patience`, a hook that follows a metric, a warm start,
#' replicas, a GPU or a large dataset.
#'
#' @inheritParams estimator
#' @param feature_columns,linear_feature_columns,dnn_feature_columns One or more
#'   [feature_columns()], or `NULL`.
#' @param hidden_units,dnn_hidden_units Whole numbers: the width of each hidden layer. For `fit()`,
#'   `hidden_units` may be `NULL`.
#' @param n_classes A whole number, at least 2.
#' @param label_dimension A whole number: the columns of the response.
#' @param weight_column The name of a feature that weights each example, a numeric feature column,
#'   or `NULL`.
#' @param label_vocabulary A character vector with the label of each class, in order, or `NULL`.
#' @param optimizer,linear_optimizer,dnn_optimizer An [optimizer][optimizers], a function that
#'   returns one, or a string: `"Adagrad"`, `"Adam"`, `"Ftrl"`, `"RMSProp"` or `"SGD"`. A string has
#'   TensorFlow 1's settings. Its learning rate is 0.2 in a linear model and 0.05 in a network; in
#'   a combined estimator, 0.005 and 0.001.
#' @param activation_fn,dnn_activation_fn The name of an activation, as in [layer_dense()], or a
#'   function of one tensor.
#' @param dropout,dnn_dropout A number, at least 0 and below 1: the share of each hidden layer's
#'   outputs to drop in training. `NULL` drops none.
#' @param partitioner,input_layer_partitioner These split variables over TensorFlow's parameter
#'   servers. They have no effect here, and say so once if they are set.
#' @param loss_reduction A string: a batch's loss is the `"sum"` of its examples' weighted losses,
#'   or that `"sum_over_batch_size"`.
#' @param batch_norm A flag: whether each hidden layer ends in a
#'   [batch normalization][layer_batch_normalization]. Its momentum is TensorFlow's 0.999, so
#'   predictions need a few thousand steps of training to settle. Under `fit()` it is 0.9.
#' @param regularizer A [regularizer][regularizer_l2] of every weight but the biases, or `NULL`. Its
#'   penalty is added to the loss that each step minimizes, and not to any loss that is reported. A
#'   step then moves every row of an embedding.
#' @param family A [family][families] such as `poisson()`, or `NULL` for squared error or classes.
#' @returns An estimator, for [train()], [evaluate()] and [predict()][predict.tenterhook_estimator].
#' @examples
#' model <- dnn_classifier(c(16, 8), column_numeric(names(iris)[1:4]), n_classes = 3)
#' train(model, input_fn(Species ~ ., data = iris, batch_size = 16, num_epochs = 100))
#' evaluate(model, input_fn(Species ~ ., data = iris))
#'
#' numbers <- column_numeric("wt", "hp")
#' gears <- column_categorical_with_identity("gear", num_buckets = 6)
#' linear_classifier(gears)
#' linear_regressor(feature_columns(numbers, gears), regularizer = regularizer_l2(0.1))
#' dnn_regressor(8, numbers)
#' dnn_linear_combined_classifier(
#'   linear_feature_columns = gears, dnn_feature_columns = numbers, dnn_hidden_units = 8
#' )
#' dnn_linear_combined_regressor(
#'   linear_feature_columns = gears, dnn_feature_columns = numbers, dnn_hidden_units = 8
#' )
#' @export
dnn_classifier <- function(hidden_units = NULL, feature_columns = NULL, model_dir = NULL,
                           n_classes = 2L, weight_column = NULL, label_vocabulary = NULL,
                           optimizer = "Adagrad", activation_fn = "relu", dropout = NULL,
                           input_layer_partitioner = NULL, config = NULL, loss_reduction = "sum",
                           warm_start_from = NULL, batch_norm = FALSE, regularizer = NULL,
                           family = NULL) {
  new_canned_estimator("dnn", "classifier")
}

#' @rdname dnn_classifier
#' @export
dnn_regressor <- function(hidden_units = NULL, feature_columns = NULL, model_dir = NULL,
                          label_dimension = 1L, weight_column = NULL, optimizer = "Adagrad",
                          activation_fn = "relu", dropout = NULL, input_layer_partitioner = NULL,
                          config = NULL, loss_reduction = "sum", warm_start_from = NULL,
                          batch_norm = FALSE, regularizer = NULL, family = NULL) {
  new_canned_estimator("dnn", "regressor")
}

#' @rdname dnn_classifier
#' @export
linear_classifier <- function(feature_columns = NULL, model_dir = NULL, n_classes = 2L,
                              weight_column = NULL, label_vocabulary = NULL, optimizer = "Ftrl",
                              config = NULL, partitioner = NULL, loss_reduction = "sum",
                              warm_start_from = NULL, regularizer = NULL, family = NULL) {
  new_canned_estimator("linear", "classifier")
}

#' @rdname dnn_classifier
#' @export
linear_regressor <- function(feature_columns = NULL, model_dir = NULL, label_dimension = 1L,
                             weight_column = NULL, optimizer = "Ftrl", config = NULL,
                             partitioner = NULL, loss_reduction = "sum", warm_start_from = NULL,
                             regularizer = NULL, family = NULL) {
  new_canned_estimator("linear", "regressor")
}

#' @rdname dnn_classifier
#' @export
dnn_linear_combined_classifier <- function(model_dir = NULL, linear_feature_columns = NULL,
                                           linear_optimizer = "Ftrl", dnn_feature_columns = NULL,
                                           dnn_optimizer = "Adagrad", dnn_hidden_units = NULL,
                                           dnn_activation_fn = "relu", dnn_dropout = NULL,
                                           n_classes = 2L, weight_column = NULL,
                                           label_vocabulary = NULL, input_layer_partitioner = NULL,
                                           config = NULL, loss_reduction = "sum",
                                           warm_start_from = NULL, batch_norm = FALSE,
                                           regularizer = NULL, family = NULL) {
  new_canned_estimator("dnn_linear_combined", "classifier")
}

#' @rdname dnn_classifier
#' @export
dnn_linear_combined_regressor <- function(model_dir = NULL, linear_feature_columns = NULL,
                                          linear_optimizer = "Ftrl", dnn_feature_columns = NULL,
                                          dnn_optimizer = "Adagrad", dnn_hidden_units = NULL,
                                          dnn_activation_fn = "relu", dnn_dropout = NULL,
                                          label_dimension = 1L, weight_column = NULL,
                                          input_layer_partitioner = NULL, config = NULL,
                                          loss_reduction = "sum", warm_start_from = NULL,
                                          batch_norm = FALSE, regularizer = NULL, family = NULL) {
  new_canned_estimator("dnn_linear_combined", "regressor")
}
