#!/usr/bin/env bash
# Runs the installed package and its peers in alternation, and prints one table.
# Usage: bench/run.sh [ROUNDS [WORKLOAD[:THREADS]...]]. Linux only. See docs/performance.md.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

rounds=${1:-2}
workloads=("${@:2}")
((${#workloads[@]} > 0)) ||
  workloads=(loop loop_hook tabular wide_deep {mlp,cnn,gru,attention}{:1,:2})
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
# The last processors that this process may use.
processors() {
  "$scratch/torch/bin/python" -c "import os; print(*sorted(os.sched_getaffinity(0))[-$1:], sep=',')"
}

measure() {
  taskset -c "$cpus" "$@" 2>"$errors" | tee -a "$results" || die "$* failed: $(cat "$errors")"
}

peer() {
  measure "$scratch/$1/bin/python" "bench/peers/$2.py" "$workload" --variant "$3" \
    --threads "$threads" --data "$scratch/data"
}

for round in $(seq "$rounds"); do
  for entry in "${workloads[@]}"; do
    IFS=: read -r workload threads <<<"$entry"
    threads=${threads:-1}
    cpus=$(processors "$threads")
    say "Round $round: $workload on $threads thread(s)"
    measure Rscript bench/tenterhook.R "$workload" "$scratch/data" "$threads"
    if [[ $workload == wide_deep ]]; then
      measure Rscript bench/tenterhook.R wide_deep_x100 "$scratch/data" "$threads"
      peer torch pytorch sparse
    fi
    [[ $workload == cnn ]] || peer torch jax_peer scan
    peer torch jax_peer jit
    peer torch pytorch eager
    peer torch pytorch compile
    if [[ $workload == gru || $workload == attention ]]; then continue; fi
    peer tf tf_estimator canned
    [[ $workload == loop* ]] || peer tf tf_estimator onednn
  done
done

say "Steps per second, best of $rounds round(s)"
Rscript bench/report.R "$results"

say "The cost of hooks"
taskset -c "$(processors 1)" Rscript bench/hooks.R
