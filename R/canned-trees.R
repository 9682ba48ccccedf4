#' Boosted trees
#'
#' Gradient-boosted decision trees are often the best model for a table. Give one of these models to
#' [fit()][fit.tenterhook_estimator], which chooses the settings that you leave out. They run on the
#' same loop as the other estimators, so hooks, evaluation and checkpoints work as usual. They train
#' on the CPU's threads, and on the ranks of an [mpi_strategy()].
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
#' With `n` ranks, the trees are those that one process would grow from batches `n` times as large.
#' The ranks divide the rows of a whole data frame among them, unless it has sparse features. For
#' any other input, they divide only the work of reading and predicting.
#'
#' @section What `fit()` chooses:
#' `fit()` keeps every argument that you state, and takes `n_trees` as a limit. For the others:
#'
#' | Argument | Choice |
#' |---|---|
#' | `max_depth` | From 4 below 2,000 rows to 8 from 100,000. With indicators or sparse data, 6 |
#' | `symmetric` | `TRUE`, except with those, with `max_leaves`, or beyond a depth of 10 |
#' | `row_sample`, `split_noise`, `max_bins` | 0.8, 3 and 16 |
#' | `l2_regularization` | Five rows, or for a classifier ten divided by the classes |
#' | `category_smoothing` | 1, or 20 for a large dataset |
#' | `learning_rate`, `n_trees` | By trials |
#'
#' With an `n_trees` below 100, `fit()` grows plain trees of depth 6 instead, because fewer of those
#' are needed.
#'
#' The trials are quick forests that each hold out a fifth of the rows: five for a small table, and
#' one from 6,000 rows. They find the best value of the learning rate times the number of trees, and
#' the model then trains to about that value on all the rows. Its history has the trials' mean
#' scores, each placed at the corresponding number of the model's own trees. Hooks see only the
#' model's own run.
#'
#' There are no trials if you state `validation`, `patience`, `epochs`, `batch_size`, a warm start
#' or a hook that follows an evaluation. There are also none for a large dataset, or for fewer than
#' 100 rows. The model then stops early on any rows that are held out, and never learns from them.
#' If no rows are held out, it has 400 trees, or 100 if you state their rate.
#'
#' @section Feature columns:
#' | Column | How it is split |
#' |---|---|
#' | Numeric | At up to 255 quantiles, taken from at most 200,000 rows of the first input |
#' | Bucketized | At its boundaries |
#' | Categorical or crossed, with one value in a row | Into two sets of up to 65,535 categories |
#' | Indicator | By whether the row has one category |
#' | A sparse matrix | Each column as a number, at a cost that follows the values other than 0 |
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
#' @param max_leaves A whole number or `NULL`: the most leaves of a tree. It keeps the splits that
#'   splitting the best leaf first would make, within `max_depth`.
#' @param monotone A named vector or `NULL`, such as `c(income = -1)`: 1 for a numeric feature with
#'   which the linear predictor may only rise, and -1 for one with which it may only fall. That
#'   holds exactly, whatever the other features are, among values that are not missing. The model
#'   must have one output. For two classes it is the second one's logit, and for Cox's model the
#'   risk.
#' @param interactions A list of character vectors, or `NULL` for no limit: the groups of features
#'   that may share a tree. A feature in no group has its trees to itself, so `list()` gives an
#'   additive model.
#' @param symmetric A flag: whether all the nodes of a layer take the one split that is best for
#'   them together. A node that it does not suit takes the next best. Sparse features can't be split
#'   so.
#' @param split_noise A number, at least 0. When features compete for a split, each one's gain is
#'   multiplied by `exp(split_noise * runif(1))`.
#' @param max_bins A whole number from 3 to 256, or `NULL`: the most bins of a dense number in one
#'   tree. Each tree joins neighbouring bins at other places, so the forest still has every
#'   threshold.
#' @param category_smoothing A number of rows, at least 0. Above 0, it keeps categories from
#'   overfitting. On a whole data frame, a feature with fewer than 200 rows for each category is
#'   then split by each category's size and mean effect. The effect is shrunk as if the category had
#'   at least this many more rows with no effect, and further if the categories differ little. A
#'   training row's effect comes from other rows only, so the training loss is higher than
#'   [evaluate()] finds. Otherwise, categories with fewer than this many rows in a node stay
#'   together.
#' @returns An estimator. See also [feature_importances()].
#' @examples
#' model <- boosted_trees_regressor(column_numeric("Wind", "Solar.R", "Ozone"), max_depth = 3)
#' train(model, input_fn(Temp ~ ., data = airquality, batch_size = 153, num_epochs = NULL))
#' predict(model, airquality[3:5, ])
#'
#' set.seed(1)
#' fit(boosted_trees_classifier(), Species ~ ., data = iris)
#'
#' rules <- boosted_trees_regressor(monotone = c(wt = -1), interactions = list(c("wt", "hp")))
#' fitted <- fit(rules, mpg ~ wt + hp + qsec, data = mtcars)
#' predict(fitted, data.frame(wt = 2:4, hp = 110, qsec = 18))
#' @export
boosted_trees_classifier <- function(feature_columns = NULL, n_batches_per_layer = 1L,
                                     model_dir = NULL, n_classes = 2L, weight_column = NULL,
                                     label_vocabulary = NULL, n_trees = 100L, max_depth = 6L,
                                     learning_rate = 0.1, l1_regularization = 0,
                                     l2_regularization = 0, tree_complexity = 0,
                                     min_node_weight = 0, config = NULL, row_sample = 1,
                                     column_sample = 1, loss_reduction = "sum_over_batch_size",
                                     warm_start_from = NULL, family = NULL, max_leaves = NULL,
                                     monotone = NULL, interactions = NULL, symmetric = FALSE,
                                     split_noise = 0, max_bins = NULL, category_smoothing = 0) {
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
                                    warm_start_from = NULL, family = NULL, max_leaves = NULL,
                                    monotone = NULL, interactions = NULL, symmetric = FALSE,
                                    split_noise = 0, max_bins = NULL, category_smoothing = 0) {
  check_suits_trees(config, warm_start_from)
  new_canned_estimator("boosted_trees", "regressor")
}

check_suits_trees <- function(config, warm_start_from) {
  config <- as_run_config(config)
  if (uses_strategy(config, "mirrored") || identical(config$session_config$device, "gpu")) {
    abort_argument(c(
      "Trees run on the CPU, so {.arg config} can't ask for a GPU or a {.fn mirrored_strategy}.",
      i = "They use the threads of {.fn session_config}, and the ranks of {.fn mpi_strategy}."
    ))
  }
  if (!all(as_warm_start(warm_start_from)$vars == ".*")) {
    abort_argument("Trees are taken together, so {.arg warm_start_from} can't have {.arg vars}.")
  }
}
