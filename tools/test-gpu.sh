#!/usr/bin/env bash
# Tests and times the engine on this machine's first GPU. It needs CUDA, cuDNN (PyTorch's will do), a
# C++ compiler, CMake, and ninja or make; but neither R nor a network. Where GoogleTest or zlib's
# headers are missing, bring the folder that tools/gather-gpu-kit.sh makes.
#
# Usage: tools/test-gpu.sh LOG [STAGE...]
# It runs every stage, or those named, whatever fails. All output also goes to the file LOG.
set -uo pipefail

all_stages=(build tests benchmark memcheck racecheck synccheck)
stages=("${@:2}")
((${#stages[@]} > 0)) || stages=("${all_stages[@]}")
log_file=$(realpath -m -- "${1:-}" 2>/dev/null)
cd "$(dirname "$0")/.." || exit
source tools/setup.sh

usage="Usage: tools/test-gpu.sh LOG [STAGE...], where the stages are: ${all_stages[*]}"
[[ -n $log_file && " ${all_stages[*]} " != *" $1 "* ]] || die "$usage"
for stage in "${stages[@]}"; do [[ " ${all_stages[*]} " == *" $stage "* ]] || die "$usage"; done
: >"$log_file" || exit

directory=$build/gpu
tests=$directory/tests/engine/gpu_tests
benchmark=$directory/gpu_bench
# A stage's exit status when something that it needs is missing.
readonly cannot_run=77

missing() {
  echo "$1"
  return $cannot_run
}

stage_build() {
  local found kit=$build/gpu-kit settings=(-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON) keep_going=(-k)
  # A later stage must not mistake an earlier build's programs for this one's.
  rm -f "$tests" "$benchmark" "$directory/CMakeCache.txt"
  found=$(sh tools/find-cuda.sh) || missing "CUDA can't be used: $found" || return
  echo "$found"
  if has_command nvidia-smi; then nvidia-smi; fi
  if has_command ninja; then
    settings+=(-G Ninja)
    keep_going=(-k 0)
  fi
  if [[ -d $kit ]]; then
    settings+=(-DTENTERHOOK_GTEST_SOURCE="$kit/googletest" -DZLIB_INCLUDE_DIR="$kit/zlib"
      -DZLIB_LIBRARY="$(c++ -print-file-name=libz.so.1)")
  fi
  cmake -S . -B "$directory" "${settings[@]}" &&
    cmake --build "$directory" --parallel "$jobs" --target gpu_tests gpu_bench -- "${keep_going[@]}"
}

# Runs the command that follows for at most $1 seconds. It fails if the tests found no GPU.
run_tests() {
  [[ -x $tests ]] || missing "The tests have not been built." || return
  timeout --kill-after=5 "$@" 2>&1 | tee "$directory/tests.log" || return
  ! grep -q 'SKIPPED.* Gpu' "$directory/tests.log" || missing "No GPU could be used."
}

# The limits of these two stages leave a build on 16 cores room within 8 minutes.
stage_tests() { run_tests 200 "$tests"; }

stage_benchmark() {
  [[ -x $benchmark ]] || missing "The benchmark has not been built." || return
  timeout --kill-after=5 180 bench/gpu.sh "$benchmark"
}

sanitize() {
  local PATH=$PATH found
  if found=$(sh tools/find-cuda.sh); then PATH+=:$(dirname "${found%%$'\n'*}"); fi
  PATH+=:/usr/local/cuda/bin
  has_command compute-sanitizer || missing "compute-sanitizer was not found." || return
  run_tests 540 compute-sanitizer --error-exitcode 1 "$@" "$tests" \
    --gtest_filter='GpuKernels.PassTheFullSelfTest:GpuTraining.Follows*'
}

# Races and barriers are checked in our own kernels only: the libraries' would take far longer, and
# are not ours to mend.
stage_memcheck() { sanitize --tool memcheck; }
stage_racecheck() { sanitize --tool racecheck --kernel-name kns=tenterhook; }
stage_synccheck() { sanitize --tool synccheck --kernel-name kns=tenterhook; }

run_stages() {
  local stage start outcome summary=() status=0
  for stage in "${stages[@]}"; do
    say "$stage"
    start=$SECONDS
    "stage_$stage"
    case $? in
      0) outcome=passed ;;
      "$cannot_run") outcome="could not run" ;;
      124 | 137) outcome="ran out of time" ;;
      *) outcome=failed ;;
    esac
    [[ $outcome == passed ]] || status=1
    summary+=("$stage: $outcome, after $((SECONDS - start)) s")
  done
  say Summary
  printf '%s\n' "${summary[@]}"
  return $status
}

run_stages 2>&1 | tee "$log_file"
