# Draws each workload's ratio to the fastest peer as a bar, on a logarithmic scale.
plot_ratios <- function(labels, ratios, path) {
  grDevices::png(path, 7.5, 0.9 + 0.26 * length(ratios), units = "in", res = 110)
  on.exit(grDevices::dev.off())
  graphics::par(mar = c(3.5, 10.5, 0.5, 1), mgp = c(2.2, 0.7, 0), las = 1)
  rows <- rev(seq_along(ratios))
  plot(
    NULL, xlim = range(0.9, ratios, 1.4 * max(ratios)), ylim = range(rows) + c(-0.3, 0.3),
    log = "x", axes = FALSE, ylab = "",
    xlab = "Times as fast as the fastest of JAX, PyTorch and TensorFlow"
  )
  graphics::rect(1, rows - 0.35, ratios, rows + 0.35, col = "#2b6a9b", border = NA)
  graphics::text(pmax(ratios, 1), rows, format(signif(ratios, 3), drop0trailing = TRUE), pos = 4)
  graphics::abline(v = 1)
  graphics::axis(1, at = c(1, 2, 5, 10, 20))
  graphics::axis(2, at = rows, labels = labels, tick = FALSE)
}
