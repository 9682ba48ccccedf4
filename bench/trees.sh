#!/usr/bin/env bash
# Runs our boosted trees, XGBoost's and LightGBM's in alternation, and prints one table. It needs the
# data that bench/run.sh prepares. Usage: bench/trees.sh [ROUNDS [WORKLOAD:THREADS...]]
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

data=$environments/data
[[ -e $data/flights_test.csv ]] || die "Run bench/run.sh first, which prepares the data."
need_r
need_r_packages jsonlite
need_environment trees python=3.12 py-xgboost-cpu lightgbm
install_package "$build/library"
export R_LIBS=$build/library${R_LIBS:+:$R_LIBS}

rounds=${1:-3}
runs=("${@:2}")
((${#runs[@]} > 0)) || runs=(flights:1 flights:2 numbers:1 numbers:2 tailnum:1)

# shellcheck disable=SC2016 # R code.
for _ in $(seq "$rounds"); do
  for run in "${runs[@]}"; do
    export OMP_NUM_THREADS=${run#*:}
    Rscript bench/trees.R "$data" "${run%:*}" "${run#*:}"
    for peer in xgboost lightgbm; do
      "$environments/trees/bin/python" bench/peers/trees.py "$peer" "$data" "${run%:*}" "${run#*:}"
    done
  done
done | Rscript -e 'runs <- jsonlite::stream_in(file("stdin"), verbose = FALSE)
  best <- aggregate(. ~ peer + threads + workload, runs, min)
  cat("| Table | Threads | Engine | Training, s | Of processors, s | Extra MB | Prediction, ms | AUC |",
      "|---|--:|---|--:|--:|--:|--:|--:|", sep = "\n")
  cat(with(best, sprintf("| %s | %d | %s | %.2f | %.2f | %.0f | %.0f | %.4f |\n", workload, threads,
                         peer, fit_sec, processor_sec, extra_mb, 1000 * predict_sec, auc)), sep = "")'
