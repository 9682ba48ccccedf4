# Prints a Markdown table from the JSON lines of bench/run.sh.
# Usage: Rscript bench/report.R RESULTS

runs <- jsonlite::stream_in(file(commandArgs(trailingOnly = TRUE)), verbose = FALSE)

peer_names <- setdiff(sort(unique(runs$peer)), "tenterhook")

fastest <- function(runs) runs[which.max(runs$steps_per_sec), ]

format_rate <- function(run) {
  format(signif(run$steps_per_sec, 3), big.mark = ",", scientific = FALSE)
}

table_row <- function(runs) {
  ours <- fastest(runs[runs$peer == "tenterhook", ])
  peers <- runs[runs$peer != "tenterhook", ]
  rival <- fastest(peers)
  each_peer <- vapply(split(peers, factor(peers$peer, peer_names)), function(variants) {
    if (nrow(variants) == 0) return("-")
    best <- fastest(variants)
    paste0(format_rate(best), " (", best$variant, ")")
  }, character(1))
  c(
    workload = paste0("`", ours$workload, "`"),
    threads = ours$threads,
    tenterhook = format_rate(ours),
    each_peer,
    ratio = sprintf("%.2f", ours$steps_per_sec / rival$steps_per_sec),
    "quality, ours / fastest peer" = sprintf("%.3f / %.3f", ours$quality, rival$quality)
  )
}

by_workload <- split(runs, factor(runs$workload, unique(runs$workload)))
compared <- runs[runs$workload != "wide_deep_x100", ]
entries <- paste(compared$workload, compared$threads)
rows <- lapply(split(compared, factor(entries, unique(entries))), table_row)
header <- names(rows[[1]])
for (cells in c(list(header, c("---", rep("--:", length(header) - 1))), rows)) {
  cat("|", paste(cells, collapse = " | "), "|\n")
}

if (!is.null(by_workload$wide_deep_x100)) {
  usual <- by_workload$wide_deep
  cat(sprintf(
    "\nWith 100 times the hash buckets, a step of `wide_deep` takes %.2f times as long.\n",
    max(usual$steps_per_sec[usual$peer == "tenterhook"]) /
      max(by_workload$wide_deep_x100$steps_per_sec)
  ))
}
