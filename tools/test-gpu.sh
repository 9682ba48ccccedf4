#!/usr/bin/env bash
# Tests and times the engine on this machine's first GPU. Needs CMake, GoogleTest, CUDA and
# cuDNN, but neither R nor a network. Usage: tools/test-gpu.sh [build], where `build` stops before
# it needs a GPU.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

found=$(sh tools/find-cuda.sh) || die "CUDA can't be used: $found"

say "Building"
directory=$build/gpu
cmake -S . -B "$directory" >/dev/null
cmake --build "$directory" --parallel "$jobs" --target gpu_tests gpu_bench >/dev/null
[[ ${1:-} != build ]] || exit 0

say "Op cases, the self-test, training and resuming"
tests=$directory/tests/engine/gpu_tests
"$tests" | tee "$build/gpu.log"
if grep -q 'SKIPPED.* Gpu' "$build/gpu.log"; then die "No GPU could be used, so nothing was tested."; fi

say "The GPU against the CPU"
"$directory/gpu_bench"

has_command compute-sanitizer || exit 0
for tool in memcheck racecheck synccheck; do
  say "compute-sanitizer: $tool"
  compute-sanitizer --tool "$tool" --error-exitcode 1 "$tests" --gtest_brief=1 \
    --gtest_filter='GpuKernels.PassTheFullSelfTest:GpuTraining.Follows*'
done
