# Each workload's share of the core's peak, and what a second thread gains. A shared machine's clock
# changes from second to second, so the peak is read between short windows of steps.
# Usage: Rscript bench/peak.R DATA_DIRECTORY KERNEL_BENCH, on two cores.

library(tenterhook)
source("bench/workloads.R")
arguments <- commandArgs(trailingOnly = TRUE)

now <- function() unclass(Sys.time())
meter <- processx::process$new(arguments[[2]], "peak", stdin = "|", stdout = "|")
read_peak <- function() {
  meter$write_input("\n")
  meter$poll_io(-1)
  as.numeric(meter$read_output_lines()) * 1e9
}

# The rate of each window, over the higher of the readings on its two sides.
window_shares <- function(workload, data, threads, windows = 20) {
  steps <- ceiling(workload$window / 6)
  marks <- NULL
  timer <- session_run_hook(every_n_steps = steps, after_run = function(context, values) {
    marks <<- rbind(marks, c(end = now(), peak = read_peak(), start = now()))
  })
  config <- run_config(tf_random_seed = 0, session_config = session_config("cpu", threads))
  model <- workload_model(workload, data, config)
  train(model, training_input(workload, data), steps = steps * windows + 1, hooks = timer)
  before <- head(marks, -1)
  after <- marks[-1, ]
  rates <- steps * workload$flops / (after[, "end"] - before[, "start"])
  rates / pmax(before[, "peak"], after[, "peak"])
}

cat("| Workload | Of the peak | Two threads, over one |\n|---|--:|--:|\n")
for (name in c("tabular", "wide_deep", "mlp", "cnn", "gru", "attention")) {
  workload <- workloads[[name]]
  data <- workload$read(arguments[[1]], workload$source, "train")
  threads <- rep(1:2, 4)
  shares <- lapply(threads, function(count) window_shares(workload, data, count))
  # Other guests of the machine only ever slow a window, so the upper quartile is taken.
  best <- vapply(split(shares, threads), function(x) stats::quantile(unlist(x), 0.75), 0)
  cat(sprintf("| `%s` | %.1f%% | %.2f |\n", name, 100 * best[[1]], best[[2]] / best[[1]]))
}
