# Prints Markdown tables from the JSON lines of bench/run.sh, and plots the ratios.
# Usage: Rscript bench/report.R RESULTS PLOT

source("bench/plot.R")
arguments <- commandArgs(trailingOnly = TRUE)
runs <- jsonlite::stream_in(file(arguments[[1]]), verbose = FALSE)
is_ours <- runs$peer == "tenterhook"
peer_names <- c(jax = "JAX", pytorch = "PyTorch", tf_estimator = "TensorFlow")

format_number <- function(x) format(signif(x, 3), big.mark = ",", scientific = FALSE)

# The cells for each engine's best run by `measure`, and the ratio to the best peer's.
compare <- function(runs, measure, lower_is_better = FALSE) {
  score <- runs[[measure]]^(if (lower_is_better) -1 else 1)
  best <- function(is_chosen) runs[which(is_chosen)[which.max(score[is_chosen])], ]
  ours <- runs$peer == "tenterhook"
  peers <- vapply(names(peer_names), function(name) {
    run <- best(runs$peer == name)
    if (nrow(run) == 0) "-" else paste0(format_number(run[[measure]]), " (", run$variant, ")")
  }, character(1))
  ratio <- max(score[ours]) / max(score[!ours])
  list(
    ours = best(ours), rival = best(!ours), ratio = ratio,
    cells = c(
      tenterhook = format_number(best(ours)[[measure]]), stats::setNames(peers, peer_names),
      Ratio = sprintf("%.2f", ratio)
    )
  )
}

training_row <- function(runs) {
  result <- compare(runs, "steps_per_sec")
  ours <- result$ours
  least_memory <- min(runs$peak_rss_mb[runs$peer != "tenterhook"])
  result$label <- paste0(ours$workload, if (ours$threads > 1) paste(",", ours$threads, "threads"))
  result$cells <- c(
    result$cells,
    Quality = sprintf("%.3f / %.3f", ours$quality, result$rival$quality),
    "Peak MB" = sprintf("%.0f / %.0f", ours$peak_rss_mb, least_memory)
  )
  result
}

cold_row <- function(label, measure) {
  result <- compare(runs[runs$workload == "cold", ], measure, lower_is_better = TRUE)
  result$cells <- c(result$cells, "", "")
  c(result, label = label)
}

print_line <- function(cells) cat("|", paste(cells, collapse = " | "), "|\n")

trained <- runs[runs$workload %in% setdiff(runs$workload[!is_ours], "cold"), ]
entries <- paste(trained$workload, trained$threads)
rows <- lapply(split(trained, factor(entries, unique(entries))), training_row)
if ("cold" %in% runs$workload) {
  rows <- c(rows, list(
    cold_row("cold, seconds", "cold_start_sec"), cold_row("one row, microseconds", "predict_us")
  ))
}
print_line(c("Workload", names(rows[[1]]$cells)))
print_line(c("---", rep("--:", length(rows[[1]]$cells))))
for (row in rows) print_line(c(row$label, row$cells))
plot_ratios(vapply(rows, `[[`, "", "label"), vapply(rows, `[[`, 0, "ratio"), arguments[[2]])
cat("\n")

our_rate <- function(workload) {
  max(runs$steps_per_sec[is_ours & runs$workload == workload & runs$threads == 1])
}
for (variant in grep("_custom$|_x100$", unique(runs$workload), value = TRUE)) {
  usual <- sub("_[^_]*$", "", variant)
  ratio <- our_rate(usual) / our_rate(variant)
  cat(sprintf("A step of %s takes %.2f times as long as one of %s.\n", variant, ratio, usual))
}
if ("tabular_eager" %in% runs$workload) {
  is_rival <- runs$peer == "pytorch" & runs$workload == "tabular" & runs$variant == "eager"
  rates <- c(our_rate("tabular_eager"), max(runs$steps_per_sec[is_rival]))
  cat(sprintf(
    "As an eager step, tabular takes %.0f steps a second, and PyTorch's %.0f.\n",
    rates[[1]], rates[[2]]
  ))
}
if (!is.null(runs$glm_us)) {
  cat(sprintf(
    "On a one-row data frame, predict() takes %.0f microseconds and predict.glm() %.0f.\n",
    min(runs$frame_us, na.rm = TRUE), min(runs$glm_us, na.rm = TRUE)
  ))
}
