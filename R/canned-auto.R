#' The best model of a table, in one call
#'
#' [fit()][fit.tenterhook_estimator] trains a linear model, boosted trees and networks on the same
#' folds of the rows. Each of these members stops when its loss on its own fold levels off. The
#' result is one estimator, whose linear predictor is the mix of the members' that has the lowest
#' loss on those held-out rows. It needs no tuning, and takes any [family][families].
#'
#' `summary()` and `tidy()` give each member's held-out loss and its weight. The model
#' [predicts][predict.tenterhook_estimator], with intervals too, and is saved, served and exported
#' like any other.
#'
#' @section Folds:
#' There are five folds, in which each class has its share. Above 20,000 rows, fewer of them are
#' used, and above 50,000 only one, of 10,000 rows or a twentieth of all.
#'
#' With `groups`, all the rows of a group are held out together. With `time`, each fold holds out
#' one of the latest stretches of time, and trains only on what came before; so the very latest
#' rows only judge the members. With both, a group belongs to the time of its first row. Either
#' column is also a predictor, unless the formula leaves it out.
#'
#' @section Watching and stopping:
#' The kinds of member train one after another, and their folds side by side on the engine's
#' threads. The result does not depend on the number of threads, unless the clock ends the run.
#'
#' A step moves each fold's member on by one step of its own. Hooks see the mean of their losses as
#' `loss`, and the mean of their held-out scores as an evaluation. When a hook asks to stop, time
#' runs out or you interrupt, `fit()` returns the best mix of what has been trained so far.
#'
#' Only `fit()` trains an ensemble, on the CPU of one process, and on rows that are in memory. A
#' dataset must therefore have at most four million values.
#'
#' @inheritParams dnn_classifier
#' @param max_seconds A positive number, or `NULL` for no limit: the time for all of `fit()`, which
#'   the members share. Reading the data and one step of the first member are never cut short.
#' @param groups,time The name of a column of the data, or `NULL`. A `time` holds numbers, dates or
#'   times.
#' @returns An estimator, for [fit()][fit.tenterhook_estimator].
#' @examples
#' set.seed(1)
#' model <- fit(auto_classifier(), Species ~ ., data = iris)
#' summary(model)
#' predict(model, iris[c(1, 51, 101), ], type = "prob")
#'
#' by_chick <- auto_regressor(max_seconds = 0.5, groups = "Chick")
#' model <- fit(by_chick, weight ~ Time + Diet, data = ChickWeight)
#' predict(model, data.frame(Time = c(2, 20), Diet = "3"), type = "pred_int", level = 0.9)
#' @export
auto_classifier <- function(max_seconds = NULL, groups = NULL, time = NULL, family = NULL,
                            weight_column = NULL, n_classes = 2L, label_vocabulary = NULL,
                            model_dir = NULL, config = NULL) {
  new_canned_estimator("auto", "classifier")
}

#' @rdname auto_classifier
#' @export
auto_regressor <- function(max_seconds = NULL, groups = NULL, time = NULL, family = NULL,
                           weight_column = NULL, label_dimension = 1L, model_dir = NULL,
                           config = NULL) {
  new_canned_estimator("auto", "regressor")
}
