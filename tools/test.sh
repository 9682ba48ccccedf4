#!/usr/bin/env bash
# Installs whatever is missing, then runs the engine's tests and the R tests. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_r
need_r_packages bit64 callr data.table ggplot2 jsonlite testthat withr
need_engine_tools

say "Building the engine and its tests"
build_engine engine "$@"
say "Engine tests"
engine_failed=0
"$build/engine/tests/engine/engine_tests" --gtest_brief=1 | tee "$build/engine.log" || engine_failed=1
engine_passed=$(sed -n 's/^\[  PASSED  \] \([0-9]*\).*/\1/p' "$build/engine.log")
engine_ran=$(sed -n 's/^\[==========\] \([0-9]*\) .* ran.*/\1/p' "$build/engine.log")
if ((${engine_ran:-0} > ${engine_passed:-0})); then engine_failed=$((engine_ran - engine_passed)); fi

install_package "$build/library"
say "R tests"
r_passed=0
r_failed=1
rm -f "$build/r-counts"
if R_LIBS=$build/library${R_LIBS:+:$R_LIBS} Rscript tools/test-r.R "$build/r-counts"; then
  read -r r_passed r_failed <"$build/r-counts"
fi

echo "$((${engine_passed:-0} + r_passed)) passed, $((engine_failed + r_failed)) failed"
((engine_failed + r_failed == 0))
