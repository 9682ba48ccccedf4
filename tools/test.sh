#!/usr/bin/env bash
# Installs whatever is missing, then runs the engine's tests and the R tests. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_r
need_r_packages bit64 callr data.table ggplot2 jsonlite MASS Matrix quantreg Rcpp RSQLite \
  survival testthat withr
need_engine_tools

# With no GPU to test, compiling the kernels a second time would show little.
(
  has_command nvidia-smi || export TENTERHOOK_CUDA=no
  install_package "$build/library"
)
# The R tests use one processor, so they run while the engine is built.
rm -f "$build/r-counts"
R_LIBS=$build/library${R_LIBS:+:$R_LIBS} Rscript tools/test-r.R "$build/r-counts" \
  >"$build/r-tests.log" 2>&1 &
r_tests=$!
trap 'kill $r_tests 2>/dev/null || true' EXIT

say "Building the engine and its tests"
build_engine engine "$@"
engine_passed=0
engine_failed=0
# A test that is skipped counts as neither.
run_engine_tests() {
  local log=$build/$1.log status=0 passed failed
  "$build/engine/tests/engine/$1" --gtest_brief=1 | tee "$log" || status=1
  passed=$(sed -n 's/^\[  PASSED  \] \([0-9]*\).*/\1/p' "$log")
  failed=$(grep -c '^\[  FAILED  \] .* ms)$' "$log" || true)
  engine_passed=$((engine_passed + ${passed:-0}))
  engine_failed=$((engine_failed + (failed > status ? failed : status)))
}
say "Engine tests, with a simulated GPU"
run_engine_tests engine_tests
if found=$(sh tools/find-cuda.sh); then
  say "Engine tests with CUDA. Those that need a GPU are skipped if there is none."
  run_engine_tests gpu_tests
else
  say "Skipping the engine tests with CUDA: $found"
fi

say "R tests"
r_passed=0
r_failed=1
if wait $r_tests; then read -r r_passed r_failed <"$build/r-counts"; fi
cat "$build/r-tests.log"

echo "$((engine_passed + r_passed)) passed, $((engine_failed + r_failed)) failed"
((engine_failed + r_failed == 0))
