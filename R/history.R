#' The history of a training run
#'
#' [train()] returns a history, and `training_history()` gives that of an
#' estimator's last run, also after an error or an interrupt. It is a list of:
#'
#' * `step`: the global step after each recorded step.
#' * `losses$total_losses`: the loss of that step's batch, and
#'   `losses$mean_losses`: the mean loss of its examples. For a custom estimator
#'   both are the spec's loss.
#' * `steps_run`: the steps that this run completed.
#' * `stop_reason`: `"end of input"`, `"step limit"`, `"NaN loss"`,
#'   `"interrupted"`, `"error"`, or the reason that a hook gave.
#' * `params`: the names of the `metrics`, and the last recorded step as `steps`.
#'
#' @param object An estimator.
#' @param x A history.
#' @param y,... Not used.
#' @param metrics A character vector of the metrics to draw, or `NULL` for all.
#' @param method A string: `"ggplot2"`, `"base"`, or `"auto"` for ggplot2 if it is
#'   installed.
#' @param smooth A flag: whether to draw a smooth curve through the points instead
#'   of joining them. It needs at least 10 records.
#' @param theme_bw A flag: whether to use ggplot2's black and white theme.
#' @returns `training_history()` returns a history, or `NULL` before the first run.
#'   `as.data.frame()` returns the columns `step`, `metric` and `value`. `plot()`
#'   returns a ggplot, or with base graphics draws and returns `NULL`.
#' @examples
#' model <- linear_regressor(column_numeric("wt"))
#' train(model, input_fn(mpg ~ wt, data = mtcars, batch_size = 8, num_epochs = 100))
#' history <- training_history(model)
#' history
#' plot(history, method = "base")
#' @export
training_history <- function(object) {
  check_estimator(object)
  object$estimator$history
}

# `records` is a matrix of step, mean loss and total loss.
new_history <- function(records, steps_run, stop_reason) {
  column <- function(index) if (nrow(records) > 0) records[, index]
  structure(
    list(
      params = list(
        metrics = if (nrow(records) > 0) c("mean_losses", "total_losses"),
        steps = column(1)[nrow(records)]
      ),
      losses = list(mean_losses = column(2), total_losses = column(3)),
      step = column(1),
      evaluation_metrics = NULL,
      steps_run = steps_run,
      stop_reason = stop_reason
    ),
    class = c("tenterhook_history", "tf_estimator_history")
  )
}

# `failure` says how the run ended, if it did not end by itself.
read_history <- function(handle, failure = NULL) {
  raw <- cpp_history_read(handle)
  reason <- if (raw$stop_reason == "NaN loss") raw$stop_reason else failure %||% raw$stop_reason
  new_history(raw$records, raw$steps_run, reason)
}

#' @export
print.tenterhook_history <- function(x, ...) {
  cat("Trained for ", format_steps(x$steps_run), ". Stopped: ", x$stop_reason, ".\n", sep = "")
  if (length(x$step) > 0) {
    last <- vapply(x$losses, function(loss) format(loss[[length(loss)]], digits = 4), character(1))
    cat("Final step (plot to see history):", paste0("  ", format(names(last)), " ", last),
        sep = "\n")
  }
  invisible(x)
}

#' @rdname training_history
#' @export
as.data.frame.tenterhook_history <- function(x, ...) {
  data.frame(
    step = rep(as.double(x$step), length(x$losses)),
    metric = rep(names(x$losses), each = length(x$step)),
    value = as.double(unlist(x$losses, use.names = FALSE))
  )
}

#' @rdname training_history
#' @export
plot.tenterhook_history <- function(x, y, metrics = NULL, method = c("auto", "ggplot2", "base"),
                                    smooth = getOption("tf.estimator.plot.history.smooth", TRUE),
                                    theme_bw = getOption("tf.estimator.plot.history.theme_bw",
                                                         FALSE),
                                    ...) {
  if (!missing(y)) check_dots_unused(y = y)
  check_dots_unused(...)
  if (missing(method)) method <- "auto"
  check_choice(method, c("auto", "ggplot2", "base"))
  check_flag(smooth)
  check_flag(theme_bw)
  if (length(x$step) == 0) abort_argument("This history has no steps to plot.")
  check_that(metrics, length(metrics) > 0, "one or more names", "metrics", allow_null = TRUE)
  for (metric in metrics) check_choice(metric, x$params$metrics, arg = "metrics")

  points <- as.data.frame(x)
  points <- split(points, points$metric)[metrics %||% x$params$metrics]
  curves <- lapply(points, history_curve, smooth = smooth && length(x$step) >= 10)
  has_ggplot2 <- method != "base" && requireNamespace("ggplot2", quietly = TRUE)
  if (method == "ggplot2" && !has_ggplot2) {
    abort_as("unavailable", '{.code method = "ggplot2"} needs the ggplot2 package.')
  }
  if (has_ggplot2) ggplot_history(points, curves, theme_bw) else base_plot_history(points, curves)
}

history_curve <- function(points, smooth) {
  if (smooth) points$value <- stats::lowess(points$step, points$value, f = 0.1, iter = 0)$y
  points
}

history_colour <- "#1f5fa8"

#' @importFrom rlang .data
ggplot_history <- function(points, curves, theme_bw) {
  has_line <- nrow(curves[[1]]) > 1
  ggplot2::ggplot(do.call(rbind, points), ggplot2::aes(.data$step, .data$value)) +
    ggplot2::geom_point(colour = history_colour, alpha = 0.35, size = 1) +
    (if (has_line) ggplot2::geom_line(data = do.call(rbind, curves), colour = history_colour)) +
    ggplot2::facet_grid(metric ~ ., scales = "free_y", switch = "y") +
    ggplot2::labs(x = "step", y = NULL) +
    (if (theme_bw) ggplot2::theme_bw()) +
    ggplot2::theme(strip.placement = "outside")
}

base_plot_history <- function(points, curves) {
  old <- graphics::par(mfrow = c(length(points), 1), mar = c(4, 4.5, 1, 1))
  on.exit(graphics::par(old))
  for (metric in names(points)) {
    plot(value ~ step, points[[metric]], ylab = metric, pch = 20, col = "grey65")
    graphics::lines(value ~ step, curves[[metric]], col = history_colour, lwd = 2)
  }
  invisible()
}
