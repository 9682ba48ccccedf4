#!/usr/bin/env bash
# Measures streams, and the cost of a step on one and on two MPI ranks. It needs two processors, and
# the data that bench/run.sh prepares. Usage: bench/scaling.sh [ROUNDS]
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

data=$environments/data
[[ -e $data/fashion_test_labels.idx ]] || die "Run bench/run.sh first, which prepares the data."
need_r
need_mpi
need_r_packages data.table
install_package "$build/library"
export R_LIBS=$build/library${R_LIBS:+:$R_LIBS}

say "Streams"
Rscript bench/streams.R

say "Milliseconds for a step, at best"
echo "| Workload | One job | Two jobs at once | Two ranks | Throughput, ranks / jobs |"
echo "|---|--:|--:|--:|--:|"
for workload in tabular wide_deep mlp cnn; do
  step=(Rscript bench/ranks.R "$workload" "$data")
  for _ in $(seq "${1:-3}"); do
    # The slower of two jobs would hold a rank up, but their throughput goes by both.
    echo "$("${step[@]}")" "$({ "${step[@]}" & "${step[@]}"; wait; } | tr '\n' ' ')" \
      "$(mpirun --allow-run-as-root --oversubscribe -n 2 "${step[@]}")"
  done | awk -v name="$workload" '
    function least(best, x) { return NR == 1 || x < best ? x : best }
    { one = least(one, $1); jobs = least(jobs, 2 / (1 / $2 + 1 / $3)); ranks = least(ranks, $4) }
    END { printf "| `%s` | %.3g | %.3g | %.3g | %.2f |\n", name, one, jobs, ranks, jobs / ranks }'
done
