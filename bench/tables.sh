#!/usr/bin/env bash
# Fits our models and the peers' to public tables with no tuning, on one thread, and for each suite
# prints a table and draws a figure. Usage: bench/tables.sh [main|survey|further|families]...
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_r
need_r_packages AER ggplot2 kernlab lme4 MASS mlbench modeldata survival
need_environment boosters python=3.12 catboost lightgbm py-xgboost-cpu pandas scikit-learn
need_environment dslabs --no-deps r-dslabs
install_package "$build/library"
export R_LIBS=$build/library:$environments/dslabs/lib/R/library${R_LIBS:+:$R_LIBS} OMP_NUM_THREADS=1

(($# > 0)) || set -- main survey further families
for suite in "$@"; do
  peers=(catboost lightgbm xgboost)
  [[ $suite != survey ]] || peers=(lightgbm xgboost)
  [[ $suite != families ]] || peers=(lightgbm lightgbm_stopped xgboost xgboost_stopped)
  directory=$build/tables/$suite
  rm -rf "$directory"
  mkdir -p "$directory"
  say "Suite: $suite"
  Rscript bench/tables.R write "$suite" "$directory"
  "$environments/boosters/bin/python" bench/peers/tables.py "$directory" "${peers[@]}"
  Rscript bench/tables.R fit "$suite" "$directory"
  Rscript bench/tables.R report "$suite" "$directory"
done
