#!/usr/bin/env bash
# Times five workloads on the first GPU, in the engine and in PyTorch, and prints one table.
# Usage: bench/gpu.sh GPU_BENCH, the program that tools/test-gpu.sh builds. See docs/performance.md.
set -uo pipefail

peer=$(dirname "$0")/peers/pytorch_gpu.py
rates=$(mktemp)
trap 'rm -f "$rates"' EXIT
status=0

# Each run prints lines of "WORKLOAD VARIANT STEPS_PER_SECOND". One that fails leaves gaps.
measure() { "$@" | tee -a "$rates" || status=1; }

measure "$1" gpu 500
measure python3 -u "$peer" graphs 500
measure python3 -u "$peer" eager 500
measure "$1" cpu 50

awk 'function show(rate) { return rate ? sprintf("%.0f", rate) : "-" }
  function ratio(ours, theirs) { return ours && theirs ? sprintf("%.2f", ours / theirs) : "-" }
  !($1 in is_listed) { is_listed[$1] = 1; order[++count] = $1 }
  { rate[$1, $2] = $3 }
  END {
    print "\n| Workload | tenterhook | On the CPU | PyTorch, eager | Ratio | With CUDA graphs | Ratio |"
    print "|---|--:|--:|--:|--:|--:|--:|"
    for (i = 1; i <= count; ++i) {
      name = order[i]
      ours = rate[name, "gpu"]; eager = rate[name, "eager"]; graphs = rate[name, "graphs"]
      printf "| `%s` | %s | %s | %s | %s | %s | %s |\n", name, show(ours), show(rate[name, "cpu"]),
        show(eager), ratio(ours, eager), show(graphs), ratio(ours, graphs)
    }
  }' "$rates"
exit $status
