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

  trees <- x[["trees"]]
  if (!is.null(trees)) x$step <- trees$recorded
  if (length(trees$evaluated) > 0) x$evaluation_metrics$step <- trees$evaluated
  points <- as.data.frame(x)
  points <- split(points, points$metric)[metrics %||% x$params$metrics]
  curves <- lapply(points, history_curve, smooth = smooth && length(x$step) >= 10)
  has_ggplot2 <- method != "base" && requireNamespace("ggplot2", quietly = TRUE)
  if (method == "ggplot2" && !has_ggplot2) {
    abort_as("unavailable", '{.code method = "ggplot2"} needs the ggplot2 package.')
  }
  validation <- validation_curve(x, names(points))
  if (!has_ggplot2) return(base_plot_history(points, curves, validation, trees$kept))
  ggplot_history(points, curves, validation, trees$kept, theme_bw)
}

history_curve <- function(points, smooth) {
  if (smooth) points$value <- stats::lowess(points$step, points$value, f = 0.1, iter = 0)$y
  points
}

# Only the loss for each example can be compared: a total depends on the batch size.
validation_curve <- function(history, metrics) {
  losses <- history$evaluation_metrics
  if (is.null(losses) || !"mean_losses" %in% metrics) return(NULL)
  data.frame(step = losses$step, metric = "mean_losses", value = losses$mean_losses)
}

history_colours <- c(training = "#1f5fa8", validation = "#d1600f")

# `kept` is the number of trees in the model, or NULL for a model that counts steps.
ggplot_history <- function(points, curves, validation, kept, theme_bw) {
  layers_for <- function(data, dots, line, ...) {
    colour <- ggplot2::aes(colour = !!data)
    list(
      ggplot2::geom_point(colour, data = dots, ...),
      if (anyDuplicated(line$metric) > 0) ggplot2::geom_line(colour, data = line)
    )
  }
  ggplot2::ggplot(do.call(rbind, points), ggplot2::aes(!!quote(step), !!quote(value))) +
    layers_for("training", NULL, do.call(rbind, curves), alpha = 0.35, size = 1) +
    (if (!is.null(validation)) layers_for("validation", validation, validation)) +
    ggplot2::scale_colour_manual(
      NULL, values = history_colours, guide = if (is.null(validation)) "none" else "legend"
    ) +
    ggplot2::facet_grid(metric ~ ., scales = "free_y", switch = "y") +
    (if (!is.null(kept)) ggplot2::geom_vline(xintercept = kept, linetype = "dashed")) +
    ggplot2::labs(x = if (is.null(kept)) "step" else "trees", y = NULL) +
    (if (theme_bw) ggplot2::theme_bw()) +
    ggplot2::theme(strip.placement = "outside")
}

base_plot_history <- function(points, curves, validation, kept) {
  old <- graphics::par(mfrow = c(length(points), 1), mar = c(4, 4.5, 1, 1))
  on.exit(graphics::par(old))
  for (metric in names(points)) {
    held_out <- if (metric == "mean_losses") validation
    limits <- range(points[[metric]]$value, held_out$value, finite = TRUE)
    own <- points[[metric]]
    plot(
      own$step, own$value, xlab = if (is.null(kept)) "step" else "trees", ylab = metric,
      xlim = range(own$step, held_out$step, kept), ylim = limits, pch = 20, col = "grey65"
    )
    graphics::abline(v = kept, lty = "dashed")
    graphics::lines(value ~ step, curves[[metric]], col = history_colours[[1]], lwd = 2)
    if (is.null(held_out)) next
    graphics::lines(value ~ step, held_out, type = "o", pch = 20, col = history_colours[[2]])
    graphics::legend("topright", names(history_colours), col = history_colours, lwd = 2, bty = "n")
  }
  invisible()
}

live_plot_hook <- function(run) {
  session_run_hook(
    after_run = function(context, values) draw_history(history_of_run(run)), every_n_secs = 1
  )
}

# With base graphics, which redraw many times faster than ggplot2.
draw_history <- function(history) {
  if (length(history$step) > 0) plot(history, method = "base")
}
