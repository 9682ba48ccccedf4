#!/usr/bin/env bash
# Counts the ARM instructions in a training step under qemu, with the NEON kernels and with the
# portable ones, and prints one table. It needs Debian on x86-64, and says nothing about time.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_r
# shellcheck disable=SC2119 # The package's own dependencies, for Eigen.
need_r_packages
need_engine_tools
apt_install googletest
engine_target=steps_bench build_for_aarch64 -DTENTERHOOK_GTEST_SOURCE=/usr/src/googletest

# qemu lists a block's instructions when it translates it, and names the block each time that it runs.
count_instructions() {
  TENTERHOOK_ISA=$1 qemu-aarch64 -d in_asm,exec,nochain -D /dev/stdout \
    "$build/aarch64/steps_bench" "$2" "$3" |
    awk '$1 == "Trace" { if (listed) { size[$3] = listed; listed = 0 } total += size[$3]; next }
      /^0x[0-9a-f]+: / { ++listed }
      END { printf "%.0f\n", total }'
}

# A run of no steps has all the rest: building the graph, the first weights and the plan.
in_a_step() { echo $(($(count_instructions "$@" 1) - $(count_instructions "$@" 0))); }

echo "| Workload | NEON, millions | Portable | Ratio |"
echo "|---|--:|--:|--:|"
for workload in tabular mlp cnn gru attention; do
  echo "$workload $(in_a_step neon $workload) $(in_a_step baseline $workload)" |
    awk '{ printf "| `%s` | %.3g | %.3g | %.2f |\n", $1, $2 / 1e6, $3 / 1e6, $3 / $2 }'
done
