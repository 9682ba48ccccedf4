# Plots of importances and of partial dependence. R/autoplot.R draws the same with ggplot2.

#' @rdname feature_importances
#' @export
plot.tenterhook_importances <- function(x, n = 20, ...) {
  check_dots_unused(...)
  shown <- most_important(x, n)
  labels <- shown$feature
  label_inches <- min(max(graphics::strwidth(labels, "inches")), graphics::par("fin")[[1]] / 2)
  old <- graphics::par(mai = c(0.9, label_inches + 0.4, 0.3, 0.3))
  on.exit(graphics::par(old))
  limits <- range(0, shown$importance, shown$low, shown$high, finite = TRUE)
  places <- graphics::barplot(
    shown$importance, names.arg = labels, horiz = TRUE, las = 1, col = "steelblue", border = NA,
    xlab = importance_label(x), xlim = if (diff(limits) > 0) range(pretty(limits)) else c(0, 1)
  )
  graphics::segments(shown$low, places, shown$high)
  invisible(x)
}

# Returns the least first, as bars are drawn from the bottom. `low` and `high` are a standard error
# to either side, or NA.
most_important <- function(importances, n) {
  check_count(n)
  shown <- importances[rev(utils::head(order(-importances$importance), n)), ]
  errors <- shown[["std_error"]] %||% NA
  shown[c("low", "high")] <- list(shown$importance - errors, shown$importance + errors)
  shown
}

importance_label <- function(importances) {
  metric <- attr(importances, "metric")
  if (is.null(metric)) return("Share of the gain")
  paste(if (is_higher_better(metric)) "Fall in" else "Rise in", metric, "when shuffled")
}

#' @rdname partial_dependence
#' @export
plot.tenterhook_dependence <- function(x, ...) {
  check_dots_unused(...)
  layout <- dependence_layout(x)
  panels <- split(layout$points, layout$points$panel)
  if (length(panels) > 12) {
    abort_argument("{.arg x} has {length(panels)} outputs. Take the rows of at most 12 to plot.")
  }
  if (length(panels) > 1) {
    columns <- ceiling(sqrt(length(panels)))
    old <- graphics::par(
      mfrow = c(ceiling(length(panels) / columns), columns), mar = c(4, 4, 2, 1)
    )
    on.exit(graphics::par(old))
  }
  for (i in seq_along(panels)) draw_dependence(panels[[i]], layout, has_legend = i == 1)
  invisible(x)
}

# Returns the `points`, with their `x`, `y`, `line` and `panel`, and the `labels` of the first
# three. A second feature has the lines; with none, the outputs have them.
dependence_layout <- function(x) {
  features <- setdiff(names(x), c(".output", ".eval_time", ".pred"))
  if (length(features) == 0 || !any(is.finite(x[[".pred"]]))) {
    abort_data("There is no feature with predictions to plot.")
  }
  on_axis <- function(x) {
    if (is.factor(x)) return(droplevels(x))
    if (is.character(x) || is.logical(x)) return(factor(x, unique(x)))
    if (inherits(x, c("Date", "POSIXct"))) x else as.double(x)
  }
  has_times <- ".eval_time" %in% names(x)
  outputs <- on_axis(x[[".output"]] %||% x[[".eval_time"]] %||% "")
  is_pair <- length(features) > 1
  panels <- if (has_times) paste("Time", outputs) else as.character(outputs)
  has_one_name <- nlevels(outputs) == 1 && nzchar(levels(outputs))
  list(
    points = data.frame(
      x = on_axis(x[[features[[1]]]]), y = x$.pred,
      line = if (is_pair) on_axis(x[[features[[2]]]]) else outputs,
      panel = on_axis(if (is_pair) panels else "")
    ),
    labels = list(
      x = features[[1]], line = if (is_pair) features[[2]] else if (has_times) "Time",
      y = paste0("Mean prediction", if (has_one_name) paste(" of", outputs[[1]]))
    )
  )
}

draw_dependence <- function(points, layout, has_legend) {
  lines <- sort(unique(layout$points$line))
  is_graded <- !is.factor(lines)
  palette <- if (is_graded) "Viridis" else "Dark 3"
  # The gradient's last colour is too pale for a line.
  colours <- grDevices::hcl.colors(length(lines) + is_graded, palette)
  if (length(lines) == 1) colours <- "steelblue"
  categories <- levels(points$x)
  places <- if (is.null(categories)) points$x else as.integer(points$x)
  shows_legend <- length(lines) > 1
  heights <- range(layout$points$y, finite = TRUE)
  plot(
    places, points$y, type = "n", xaxt = if (is.null(categories)) "s" else "n", las = 1,
    xlab = layout$labels$x, ylab = layout$labels$y,
    main = if (nlevels(points$panel) > 1) points$panel[[1]],
    xlim = if (!is.null(categories)) c(0.5, length(categories) + 0.5),
    ylim = heights + c(0, if (shows_legend) 0.25 * diff(heights) else 0)
  )
  if (!is.null(categories)) graphics::axis(1, seq_along(categories), categories)
  for (i in seq_along(lines)) {
    own <- which(points$line == lines[i])
    own <- own[order(places[own])]
    graphics::lines(
      places[own], points$y[own], type = if (is.null(categories)) "o" else "p", col = colours[[i]],
      pch = 19, cex = if (is.null(categories)) 0.5 else 1.2, lwd = 2
    )
  }
  if (!has_legend || !shows_legend) return(invisible())
  keyed <- seq_along(lines)
  if (is_graded) keyed <- spread_places(length(lines), 5)
  graphics::legend(
    "top", legend = format(lines[keyed], digits = 3, trim = TRUE), col = colours[keyed], pch = 19,
    title = layout$labels$line, ncol = min(length(keyed), 5), bty = "n", cex = 0.8
  )
}
