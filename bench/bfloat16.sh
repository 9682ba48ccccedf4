#!/usr/bin/env bash
# Trains the installed package in float32 and in bfloat16 from the same seeds, and prints one table.
# Usage: bench/bfloat16.sh [SEEDS], after bench/run.sh has prepared the data. On a processor without
# bfloat16, set TENTERHOOK_EMULATE_BFLOAT16=true and pass over the speed.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

results=$environments/bfloat16.jsonl
for workload in mlp cnn attention; do
  for seed in $(seq "${1:-3}"); do
    for precision in float32 bfloat16; do
      Rscript bench/tenterhook.R $workload "$environments/data" 1 $precision "$seed"
    done
  done
done >"$results"

# shellcheck disable=SC2016 # R code.
Rscript -e 'runs <- jsonlite::stream_in(file(commandArgs(TRUE)), verbose = FALSE)
  cat("| Workload | Accuracy in float32 | In bfloat16 | Its standard error | Speed-up |\n")
  cat("|---|--:|--:|--:|--:|\n")
  for (own in split(runs, factor(runs$workload, unique(runs$workload)))) {
    plain <- own[c(TRUE, FALSE), ]
    rounded <- own[c(FALSE, TRUE), ]
    change <- rounded$quality - plain$quality
    cat(sprintf(
      "| `%s` | %.4f | %+.4f | %.4f | %.2f |\n", own$workload[[1]], mean(plain$quality), mean(change),
      sd(change) / sqrt(length(change)), max(rounded$steps_per_sec) / max(plain$steps_per_sec)
    ))
  }' "$results"
