#!/usr/bin/env bash
# Runs the installed package and its peers in alternation on one thread, and prints one table.
# Usage: bench/run.sh [ROUNDS [WORKLOAD...]]. Linux only. See docs/performance.md.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

rounds=${1:-2}
workloads=("${@:2}")
((${#workloads[@]} > 0)) || workloads=(loop loop_hook tabular wide_deep mlp)
scratch=$environments
fashion=${FASHION_MNIST:-/usr/share/datasets/fashion-mnist}

need_r
need_r_packages jsonlite
need_tensorflow
need_environment torch python=3.12 pytorch-cpu jax pandas
if [[ ! -e $scratch/data/flights_test.csv || ! -e $scratch/data/fashion_test_labels.idx ]]; then
  [[ -d $fashion ]] || apt_install dataset-fashion-mnist
  micromamba create -q -y -p "$scratch/flights" -c conda-forge --no-deps r-nycflights13
  Rscript -e 'a <- commandArgs(TRUE); lazyLoad(a[1]); write.csv(flights, a[2], row.names = FALSE)' \
    "$scratch/flights/lib/R/library/nycflights13/data/Rdata" "$scratch/flights.csv" >/dev/null
  "$scratch/torch/bin/python" bench/peers/prepare_data.py \
    --flights "$scratch/flights.csv" --fashion "$fashion" --out "$scratch/data"
fi
install_package "$build/library"
export R_LIBS=$build/library${R_LIBS:+:$R_LIBS}

results=$scratch/results.jsonl
errors=$scratch/errors.log
: >"$results"
cpu=$(taskset -cp $$ | sed 's/.*[ ,-]//')

measure() {
  taskset -c "$cpu" "$@" 2>"$errors" | tee -a "$results" || die "$* failed: $(cat "$errors")"
}

peer() {
  measure "$scratch/$1/bin/python" "bench/peers/$2.py" "$workload" --variant "$3" --data "$scratch/data"
}

for round in $(seq "$rounds"); do
  for workload in "${workloads[@]}"; do
    say "Round $round: $workload"
    measure Rscript bench/tenterhook.R "$workload" "$scratch/data" 1
    if [[ $workload == wide_deep ]]; then
      measure Rscript bench/tenterhook.R wide_deep_x100 "$scratch/data" 1
      peer torch pytorch sparse
    fi
    peer torch jax_peer scan
    peer torch jax_peer jit
    peer torch pytorch eager
    peer torch pytorch compile
    peer tf tf_estimator canned
    [[ $workload == loop* ]] || peer tf tf_estimator onednn
  done
done

say "Steps per second, best of $rounds round(s)"
Rscript bench/report.R "$results"

say "The cost of hooks"
taskset -c "$cpu" Rscript bench/hooks.R
