#!/usr/bin/env bash
# Runs the installed package and its peers in alternation, and prints one table.
# Usage: bench/run.sh [ROUNDS [WORKLOAD[:THREADS]...]]. Linux only. See docs/performance.md.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

rounds=${1:-2}
workloads=("${@:2}")
# A brief run can fall wholly in a slow spell of the machine, so those take more turns.
brief=(loop loop_hook tabular cold)
((${#workloads[@]} > 0)) || workloads=(
  "${brief[@]}" tabular_odd wide_deep mlp{:1,:2} mlp_odd "${brief[@]}" cnn{:1,:2}
  "${brief[@]}" wide_deep mlp{:1,:2} {gru,attention}{:1,:2}
)
scratch=$environments
fashion=${FASHION_MNIST:-/usr/share/datasets/fashion-mnist}

need_r
need_r_packages jsonlite processx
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
need_engine_tools
[[ -e /usr/include/dnnl.hpp ]] || apt_install libopenblas-dev libdnnl-dev
say "Building the kernel benchmark"
engine_target=kernel_bench build_engine engine -DTENTERHOOK_KERNEL_BENCH=ON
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

ours() { measure Rscript bench/tenterhook.R "$1" "$scratch/data" "$threads"; }

# Whether a peer's variant has been within a factor of 1.5 of the best peer on this workload. The
# others take most of the time, and can't decide the ratio.
is_close() {
  # shellcheck disable=SC2016 # R code.
  Rscript -e 'a <- commandArgs(TRUE)
    runs <- jsonlite::stream_in(file(a[1]), verbose = FALSE)
    runs <- runs[runs$workload == a[2] & runs$threads == a[3] & runs$peer != "tenterhook", ]
    speed <- if (a[2] == "cold") 1 / runs$predict_us else runs$steps_per_sec
    quit(status = 1.5 * max(speed[runs$peer == a[4] & runs$variant == a[5]]) < max(speed))' \
    "$results" "$workload" "$threads" "$@"
}

# Runs the workload with each "ENVIRONMENT SCRIPT VARIANT" that it has.
every_peer() {
  local variant environment script name
  local variants=("torch jax_peer jit" "torch pytorch eager" "torch pytorch compile")
  [[ $workload == cnn ]] || variants+=("torch jax_peer scan")
  [[ $workload != wide_deep ]] || variants+=("torch pytorch sparse")
  [[ $workload =~ gru|attention|odd ]] || variants+=("tf tf_estimator canned")
  [[ $workload =~ gru|attention|odd|loop|cold ]] || variants+=("tf tf_estimator onednn")
  [[ $workload != cold ]] || variants+=("tf tf_estimator exported")
  for variant in "${variants[@]}"; do
    read -r environment script name <<<"$variant"
    if [[ -z ${has_run[$workload:$threads]:-} ]] || is_close "${script%_peer}" "$name"; then
      peer "$environment" "$script" "$name"
    fi
  done
  has_run[$workload:$threads]=yes
}

declare -A has_run
for round in $(seq "$rounds"); do
  for entry in "${workloads[@]}"; do
    IFS=: read -r workload threads <<<"$entry"
    threads=${threads:-1}
    cpus=$(processors "$threads")
    say "Round $round: $workload on $threads thread(s)"
    case $workload:$threads in
      cold:*) measure Rscript bench/cold.R "$scratch/data" ;;
      tabular:1) measure Rscript bench/eager.R "$scratch/data" ;;&
      tabular:1 | mlp:1) ours "${workload}_custom" ;;&
      wide_deep:1) ours wide_deep_x100 ;;&
      *) ours "$workload" ;;
    esac
    every_peer
  done
done

say "Best of $rounds round(s)"
Rscript bench/report.R "$results" "$scratch/ratios.png"
(($# < 2)) || exit 0

say "Kernels, in billions of operations a second"
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
taskset -c "$(processors 1)" "$build/engine/kernel_bench"
say "The share of the peak, and a second thread"
taskset -c "$(processors 2)" Rscript bench/peak.R "$scratch/data" "$build/engine/kernel_bench"
say "Attention over 8,192 positions"
for heads in "4 16" "2 64"; do
  echo "Heads and their size: $heads"
  read -ra sizes <<<"8192 $heads 1"
  taskset -c "$(processors 1)" Rscript bench/long_attention.R "${sizes[@]}"
  taskset -c "$(processors 1)" "$scratch/torch/bin/python" bench/peers/long_attention.py "${sizes[@]}"
done
say "The cost of hooks"
taskset -c "$(processors 1)" Rscript bench/hooks.R
say "Threads"
taskset -c "$(processors 2)" Rscript bench/threads.R
say "Growth"
taskset -c "$(processors 1)" Rscript bench/growth.R
