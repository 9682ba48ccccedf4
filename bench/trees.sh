#!/usr/bin/env bash
# Runs our boosted trees, XGBoost's and LightGBM's in alternation, and prints one table. It needs the
# data that bench/run.sh prepares. Usage: bench/trees.sh [ROUNDS]
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

data=$environments/data
[[ -e $data/flights_test.csv ]] || die "Run bench/run.sh first, which prepares the data."
need_r
need_r_packages jsonlite
need_environment trees python=3.12 py-xgboost-cpu lightgbm
install_package "$build/library"
export R_LIBS=$build/library${R_LIBS:+:$R_LIBS} OMP_NUM_THREADS=1

# shellcheck disable=SC2016 # R code.
for _ in $(seq "${1:-3}"); do
  Rscript bench/trees.R "$data"
  for peer in xgboost lightgbm; do
    "$environments/trees/bin/python" bench/peers/trees.py "$peer" "$data"
  done
done | Rscript -e 'runs <- jsonlite::stream_in(file("stdin"), verbose = FALSE)
  best <- aggregate(. ~ peer, runs, min)
  cat("| Engine | Training, seconds | Prediction, milliseconds | Test AUC |\n|---|--:|--:|--:|\n")
  cat(sprintf("| %s | %.2f | %.0f | %.4f |\n", best$peer, best$fit_sec, 1000 * best$predict_sec,
              best$auc), sep = "")'
