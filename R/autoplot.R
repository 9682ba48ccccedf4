#' Plot with ggplot2
#'
#' Methods for `ggplot2::autoplot()`. An estimator shows the [history][training_history] of its last
#' run.
#'
#' @param object An estimator, a history, or the result of [feature_importances()].
#' @param n A whole number: the most columns to plot.
#' @param ... For an estimator or a history, the `metrics`, `smooth` and `theme_bw` of
#'   [plot()][training_history].
#' @returns A ggplot.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' set.seed(1)
#' fitted <- fit(boosted_trees_regressor(), Temp ~ ., data = airquality)
#' ggplot2::autoplot(fitted)
#' ggplot2::autoplot(feature_importances(fitted))
#' @name autoplot_methods
#' @rawNamespace S3method(ggplot2::autoplot, tenterhook_estimator)
autoplot.tenterhook_estimator <- function(object, ...) { # nolint: object_name_linter.
  autoplot.tenterhook_history(history_to_plot(object), ...)
}

#' @rdname autoplot_methods
#' @rawNamespace S3method(ggplot2::autoplot, tenterhook_history)
autoplot.tenterhook_history <- function(object, ...) { # nolint: object_name_linter.
  # Totals depend on the size of the batch, so they add nothing beside the means.
  draw <- function(metrics = "mean_losses", smooth = TRUE, theme_bw = FALSE, ...) {
    check_dots_unused(...)
    plot(object, metrics = metrics, method = "ggplot2", smooth = smooth, theme_bw = theme_bw)
  }
  draw(...)
}

#' @rdname autoplot_methods
#' @rawNamespace S3method(ggplot2::autoplot, tenterhook_importances)
autoplot.tenterhook_importances <- function(object, n = 20, ...) { # nolint: object_name_linter.
  check_dots_unused(...)
  shown <- most_important(object, n)
  shown$feature <- factor(shown$feature, shown$feature)
  ggplot2::ggplot(shown, ggplot2::aes(!!quote(importance), !!quote(feature))) +
    ggplot2::geom_col(fill = "steelblue") +
    ggplot2::labs(x = "Share of the gain", y = NULL)
}
