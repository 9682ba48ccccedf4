#' Plot with ggplot2
#'
#' These are methods for `ggplot2::autoplot()`. An estimator shows the [history][training_history]
#' of its last run.
#'
#' @param object An estimator, a history, or the result of [feature_importances()] or of
#'   [partial_dependence()].
#' @param n A whole number: the most columns to plot.
#' @param ... For an estimator or a history, the `metrics`, `smooth`, `theme_bw` and `log` of
#'   [plot()][training_history].
#' @returns A ggplot.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' set.seed(1)
#' fitted <- fit(boosted_trees_regressor(), Temp ~ ., data = airquality)
#' ggplot2::autoplot(fitted)
#' ggplot2::autoplot(feature_importances(fitted))
#' ggplot2::autoplot(partial_dependence(fitted, airquality, "Wind"))
#' @name autoplot_methods
#' @rawNamespace S3method(ggplot2::autoplot, tenterhook_estimator)
autoplot.tenterhook_estimator <- function(object, ...) { # nolint: object_name_linter.
  autoplot.tenterhook_history(history_to_plot(object), ...)
}

#' @rdname autoplot_methods
#' @rawNamespace S3method(ggplot2::autoplot, tenterhook_history)
autoplot.tenterhook_history <- function(object, ...) { # nolint: object_name_linter.
  draw <- function(metrics = NULL, smooth = TRUE, theme_bw = FALSE, log = NULL, ...) {
    check_dots_unused(...)
    plot(
      object, metrics = metrics, method = "ggplot2", smooth = smooth, theme_bw = theme_bw, log = log
    )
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
    ggplot2::geom_linerange(ggplot2::aes(xmin = !!quote(low), xmax = !!quote(high)), na.rm = TRUE) +
    ggplot2::labs(x = importance_label(object), y = NULL)
}

#' @rdname autoplot_methods
#' @rawNamespace S3method(ggplot2::autoplot, tenterhook_dependence)
autoplot.tenterhook_dependence <- function(object, ...) { # nolint: object_name_linter.
  check_dots_unused(...)
  layout <- dependence_layout(object)
  points <- layout$points
  has_categories <- is.factor(points$x)
  ggplot2::ggplot(points, ggplot2::aes(!!quote(x), !!quote(y), group = !!quote(line))) + list(
    if (length(unique(points$line)) > 1) ggplot2::aes(colour = !!quote(line)),
    if (!has_categories) ggplot2::geom_line(na.rm = TRUE),
    ggplot2::geom_point(size = if (has_categories) 2.5 else 1, na.rm = TRUE),
    if (nlevels(points$panel) > 1) ggplot2::facet_wrap("panel"),
    ggplot2::labs(x = layout$labels$x, y = layout$labels$y, colour = layout$labels$line)
  )
}
