#' Boosted trees
#'
#' Gradient-boosted decision trees, which are often the best model for a table. They run on the same
#' loop as the other estimators, so hooks, evaluation, checkpoints and
#' [fit()][fit.tenterhook_estimator] work as usual. They use the CPU of one process.
#'
#' A step takes a batch, and `n_batches_per_layer` steps grow one layer of one tree. Training stops
#' at `n_trees`, so give the input `num_epochs = NULL`. Only finished trees count in a prediction,
#' which starts from the best constant. With several classes or outputs, each leaf has a value for
#' each.
#'
#' If a layer's batches cover a whole data frame, the layer sees each row once, whatever `shuffle`
#' says, and training is many times faster. It is fastest with one batch of all the rows, which is
#' what `fit()` uses.
#'
#' @section Feature columns:
#' | Column | How it is split |
#' |---|---|
#' | Numeric | At up to 255 quantiles, taken from at most 200,000 rows of the first input |
#' | Bucketized | At its boundaries |
#' | Categorical or crossed, with one value in a row | Into two sets of up to 65,535 categories |
#' | Indicator | By whether the row has one category |
#'
#' Missing and infinite numbers, and values that a vocabulary lacks, need no default: each split
#' learns which way they go. If it saw none, they go with most of its examples.
#'
#' @section Regularization:
#' A leaf's value is `-G / (H + l2_regularization)`, where `G` and `H` are the sums of its examples'
#' first and second derivatives, and `G` is first moved `l1_regularization` towards 0. As in
#' TensorFlow, both sums are divided by the number of rows in the layer, so `1 / nrow(data)` is a
#' usual size for these settings. A classifier's values are kept between -10 and 10.
#'
#' @inheritParams dnn_classifier
#' @param feature_columns One or more [feature_columns()], or `NULL` for `fit()` to choose.
#' @param n_batches_per_layer A whole number.
#' @param n_trees A whole number. A model can be trained on with a larger one.
#' @param max_depth A whole number, at most 20: the most splits on the way to a leaf.
#' @param learning_rate A positive number, by which each leaf's value is multiplied.
#' @param l1_regularization,l2_regularization Numbers, at least 0.
#' @param tree_complexity A number: what a split must add to the sum of `G^2 / H` over the leaves.
#' @param min_node_weight A number: the least `H` of each side of a split.
#' @param row_sample,column_sample Numbers, above 0 and at most 1: the shares of the rows and of the
#'   features that each tree is grown on.
#' @param loss_reduction A string, `"sum_over_batch_size"` or `"sum"`: how a batch's loss is
#'   reported. The trees are the same either way.
#' @param warm_start_from A path or `NULL`: a model directory or a checkpoint, with trees on the
#'   same columns. An untrained model takes them all, and adds its own up to `n_trees`.
#' @returns An estimator. See also [feature_importances()].
#' @examples
#' model <- boosted_trees_regressor(column_numeric("Wind", "Solar.R", "Ozone"), max_depth = 3)
#' train(model, input_fn(Temp ~ ., data = airquality, batch_size = 153, num_epochs = NULL))
#' predict(model, airquality[3:5, ])
#'
#' set.seed(1)
#' fit(boosted_trees_classifier(), Species ~ ., data = iris)
#' @export
boosted_trees_classifier <- function(feature_columns = NULL, n_batches_per_layer = 1L,
                                     model_dir = NULL, n_classes = 2L, weight_column = NULL,
                                     label_vocabulary = NULL, n_trees = 100L, max_depth = 6L,
                                     learning_rate = 0.1, l1_regularization = 0,
                                     l2_regularization = 0, tree_complexity = 0,
                                     min_node_weight = 0, config = NULL, row_sample = 1,
                                     column_sample = 1, loss_reduction = "sum_over_batch_size",
                                     warm_start_from = NULL, family = NULL) {
  check_suits_trees(config, warm_start_from)
  new_canned_estimator("boosted_trees", "classifier")
}

#' @rdname boosted_trees_classifier
#' @export
boosted_trees_regressor <- function(feature_columns = NULL, n_batches_per_layer = 1L,
                                    model_dir = NULL, label_dimension = 1L, weight_column = NULL,
                                    n_trees = 100L, max_depth = 6L, learning_rate = 0.1,
                                    l1_regularization = 0, l2_regularization = 0,
                                    tree_complexity = 0, min_node_weight = 0, config = NULL,
                                    row_sample = 1, column_sample = 1,
                                    loss_reduction = "sum_over_batch_size",
                                    warm_start_from = NULL, family = NULL) {
  check_suits_trees(config, warm_start_from)
  new_canned_estimator("boosted_trees", "regressor")
}

check_suits_trees <- function(config, warm_start_from) {
  config <- as_run_config(config)
  if (!is.null(config$train_distribute) || identical(config$session_config$device, "gpu")) {
    abort_argument("Trees run on the CPU of one process, so {.arg config} can't ask for a GPU or a
                    strategy.")
  }
  if (!all(as_warm_start(warm_start_from)$vars == ".*")) {
    abort_argument("Trees are taken together, so {.arg warm_start_from} can't have {.arg vars}.")
  }
}
