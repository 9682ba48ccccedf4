#' @rdname training_history
#' @export
plot.tenterhook_history <- function(x, y, metrics = NULL, method = c("auto", "ggplot2", "base"),
                                    smooth = getOption("tf.estimator.plot.history.smooth", TRUE),
                                    theme_bw = getOption("tf.estimator.plot.history.theme_bw",
                                                         FALSE),
                                    ..., log = NULL) {
  if (!missing(y)) check_dots_unused(y = y)
  check_dots_unused(...)
  if (missing(method)) method <- "auto"
  if (length(x$step) == 0) abort_argument("This history has no steps to plot.")
  plot_series(
    history_series(x), history_axis(x), history_mark(x), metrics, method, smooth, theme_bw, log
  )
}

most_panels <- 12

# Series that have a `run` are coloured by it, and any others by their set.
plot_series <- function(series, axis, mark, metrics, method, smooth, theme_bw, log) {
  check_choice(method, c("auto", "ggplot2", "base"))
  check_flag(smooth)
  check_flag(theme_bw)
  check_flag(log, allow_null = TRUE)
  panels <- choose_panels(series, metrics)
  if (length(panels) == 0) abort_argument("There are no finite values to plot.")
  if (is.null(metrics) && length(panels) > most_panels) {
    inform_user("Drawing the first {most_panels} of {length(panels)} metrics. Choose others with
                 {.arg metrics}.")
    panels <- panels[seq_len(most_panels)]
  }
  not_positive <- names(panels)[!vapply(panels, is_positive_panel, NA)]
  if (isTRUE(log) && length(not_positive) > 0) {
    abort_argument(
      "{.arg log} is {.code TRUE}, but {.val {not_positive}} {?has/have} values of 0 or less."
    )
  }
  is_log <- vapply(panels, function(panel) log %||% suits_log_scale(panel), NA)
  has_ggplot2 <- method != "base" && requireNamespace("ggplot2", quietly = TRUE)
  if (method == "ggplot2" && !has_ggplot2) {
    abort_as("unavailable", '{.code method = "ggplot2"} needs the ggplot2 package.')
  }
  figure <- new_figure(panels, axis, mark, smooth)
  if (!has_ggplot2) return(draw_with_base(figure, is_log))
  # The panels of a ggplot share one kind of scale.
  has_log_scale <- any(is_log) && length(not_positive) == 0
  if (!has_log_scale) figure <- with_logarithms(figure, is_log)
  draw_with_ggplot2(figure, has_log_scale, theme_bw)
}

with_logarithms <- function(figure, is_log) {
  for (part in names(drop_null(figure[c("lines", "dots")]))) {
    rows <- is_log[as.integer(figure[[part]]$metric)]
    figure[[part]]$value[rows] <- log10(figure[[part]]$value[rows])
    levels(figure[[part]]$metric)[is_log] <- paste0("log10(", figure$metrics[is_log], ")")
  }
  figure
}

# Returns the `lines`, and the faint `dots` behind the smoothed ones, as data frames; and the
# `colours` and `line_types` that their `key` and their `set` stand for.
new_figure <- function(panels, axis, mark, smooth) {
  series <- do.call(c, unname(panels))
  runs <- unique(unlist(lapply(series, `[[`, "run")))
  sets <- unique(series_field(series, "set"))
  is_smoothed <- smooth & vapply(series, can_smooth, NA)
  lines <- replace(series, is_smoothed, lapply(series[is_smoothed], smooth_series))
  as_table <- function(series) {
    do.call(rbind, Map(function(each, id) {
      data.frame(
        id = id, metric = factor(each$metric, names(panels)), set = each$set,
        key = each[["run"]] %||% each$set, step = each$step, value = each$value,
        has_points = each$set != "training" && length(each$step) <= 60 || length(each$step) == 1
      )
    }, series, seq_along(series)))
  }
  line_types <- stats::setNames(rep(1, length(sets)), sets)
  if (!is.null(runs)) line_types[order(sets != "validation")] <- (seq_along(sets) - 1) %% 6 + 1
  list(
    metrics = names(panels), axis = axis, mark = mark, lines = as_table(lines),
    dots = if (is.null(runs)) as_table(series[is_smoothed]), line_types = line_types,
    colours = if (is.null(runs)) {
      series_colours[sets]
    } else {
      stats::setNames(grDevices::hcl.colors(length(runs), "Dark 3"), runs)
    },
    names_colours = !is.null(runs) || length(sets) > 1, names_line_types = any(line_types > 1)
  )
}

draw_with_ggplot2 <- function(figure, is_log, theme_bw) {
  lines <- figure$lines
  guide <- function(is_shown) if (is_shown) "legend" else "none"
  mapping <- ggplot2::aes(
    !!quote(step), !!quote(value), colour = !!quote(key), group = !!quote(id)
  )
  has_line <- lines$id %in% lines$id[duplicated(lines$id)]
  layers <- list(
    if (!is.null(figure$dots)) {
      ggplot2::geom_point(data = figure$dots, colour = batch_colour, size = 0.6)
    },
    if (any(has_line)) {
      ggplot2::geom_line(ggplot2::aes(linetype = !!quote(set)), data = lines[has_line, ])
    },
    if (any(lines$has_points)) ggplot2::geom_point(data = lines[lines$has_points, ], size = 1),
    if (!is.null(figure$mark)) {
      ggplot2::geom_vline(xintercept = figure$mark$step, linetype = "dashed", colour = "grey30")
    },
    if (is_log) ggplot2::scale_y_log10(labels = format_ticks),
    if (theme_bw) ggplot2::theme_bw()
  )
  ggplot2::ggplot(lines, mapping) + layers +
    ggplot2::scale_colour_manual(
      NULL, values = figure$colours, breaks = names(figure$colours),
      guide = guide(figure$names_colours)
    ) +
    ggplot2::scale_linetype_manual(
      NULL, values = figure$line_types, guide = guide(figure$names_line_types)
    ) +
    ggplot2::scale_x_continuous(labels = format_count) +
    ggplot2::facet_wrap(
      ~metric, scales = "free_y", ncol = 1 + findInterval(length(figure$metrics), c(3, 7))
    ) +
    ggplot2::labs(
      x = figure$axis, y = if (is_log) "log scale",
      caption = if (!is.null(figure$mark)) paste("- - -", describe_mark(figure$mark, figure$axis))
    ) +
    ggplot2::theme(legend.position = "bottom")
}

format_ticks <- function(x) sprintf("%g", x)

# The text shrinks with the device, so that the margins fit into a pane of any size.
draw_with_base <- function(figure, is_log) {
  count <- length(figure$metrics)
  inches <- grDevices::dev.size()
  columns <- min(max(round(sqrt(count * inches[[1]] / inches[[2]] / 2)), 1), count)
  grid <- c(ceiling(count / columns), columns)
  old <- graphics::par(c("mfrow", "cex", "mar", "oma", "mgp", "tcl", "las"))
  grDevices::dev.hold()
  on.exit({
    graphics::par(old)
    grDevices::dev.flush()
  })
  graphics::par(mfrow = grid, mar = c(2.6, 3.8, 1.5, 1), mgp = c(1.5, 0.5, 0), tcl = -0.3, las = 1)
  graphics::par(cex = min(0.9, inches / rev(grid) / 2.2))
  key <- legend_of(figure, inches[[1]])
  graphics::par(oma = c(min(ceiling(length(key$legend) / key$ncol), 3), 0, 0, 0))
  for (i in seq_len(count)) draw_base_panel(figure, figure$metrics[[i]], is_log[[i]])
  if (length(key$legend) > 0) {
    place <- list(graphics::grconvertX(0.5, "ndc"), graphics::grconvertY(0, "ndc"))
    do.call(graphics::legend, c(place, key, xjust = 0.5, yjust = 0.2, xpd = NA, bty = "n"))
  }
  invisible()
}

draw_base_panel <- function(figure, metric, is_log) {
  lines <- figure$lines[figure$lines$metric == metric, ]
  dots <- figure$dots[figure$dots$metric == metric, ]
  graphics::plot.default(
    NA, xlim = range(figure$lines$step, figure$mark$step), ylim = range(lines$value, dots$value),
    log = if (is_log) "y" else "", xlab = figure$axis, ylab = "", axes = FALSE, frame.plot = TRUE
  )
  graphics::axis(1, graphics::axTicks(1), format_count(graphics::axTicks(1)))
  graphics::axis(2, graphics::axTicks(2), format_ticks(graphics::axTicks(2)))
  graphics::title(paste0(metric, if (is_log) " (log scale)"), adj = 0, cex.main = 1)
  graphics::points(dots$step, dots$value, pch = 20, cex = 0.5, col = batch_colour)
  graphics::abline(v = figure$mark$step, lty = "dashed", col = "grey30")
  for (line in split(lines, lines$id)) {
    graphics::lines(
      line$step, line$value, type = if (line$has_points[[1]]) "o" else "l", pch = 20, lwd = 1.5,
      col = figure$colours[match(line$key[[1]], names(figure$colours))],
      lty = figure$line_types[[line$set[[1]]]]
    )
  }
}

# Returns the arguments of a legend that is at most so many `inches` wide.
legend_of <- function(figure, inches) {
  colours <- if (figure$names_colours) figure$colours
  types <- if (figure$names_line_types) figure$line_types
  mark <- if (!is.null(figure$mark)) describe_mark(figure$mark, figure$axis)
  labels <- c(names(colours), names(types), mark)
  widest <- (max(nchar(labels), 0) + 6) * 0.6 * graphics::par("cin")[[1]] * graphics::par("cex")
  list(
    legend = labels, ncol = max(min(floor(inches / widest), length(labels)), 1), lwd = 1.5,
    col = c(colours, rep("grey30", length(labels) - length(colours))),
    lty = c(rep(1, length(colours)), types, rep(2, length(mark)))
  )
}
