#!/usr/bin/env bash
# Runs the installed package and its peers in alternation on one thread, and prints one table.
# Usage: bench/run.sh [ROUNDS [WORKLOAD...]]. Linux only. See docs/performance.md.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

rounds=${1:-2}
workloads=("${@:2}")
((${#workloads[@]} > 0)) || workloads=(loop loop_hook tabular mlp)
scratch=$environments
fashion=${FASHION_MNIST:-/usr/share/datasets/fashion-mnist}

need_r
need_r_packages jsonlite
need_tensorflow
need_environment torch python=3.12 pytorch-cpu jax pandas
if [[ ! -e $scratch/data/fashion_test_labels.idx ]]; then
  [[ -d $fashion ]] || apt_install dataset-fashion-mnist
  "$scratch/torch/bin/python" bench/peers/prepare_data.py --fashion "$fashion" --out "$scratch/data"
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
