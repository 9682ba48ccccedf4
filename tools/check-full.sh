#!/usr/bin/env bash
# The checks that are too slow for CI: sanitizers, other platforms, `R CMD check`, the ways to
# install, the live page, and the accuracy of the examples and of fit(). A first run takes hours on
# two cores.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_r
need_r_packages bit64 callr data.table ggplot2 janeaustenr jsonlite knitr MASS modeldata rmarkdown \
  RSQLite testthat withr
need_mpi
need_engine_tools
need_commands clang++:clang ccache:ccache
[[ -d /usr/share/datasets/fashion-mnist ]] || apt_install dataset-fashion-mnist

say "Engine tests under AddressSanitizer and UBSan"
TENTERHOOK_CUDA=no build_engine sanitize -DTENTERHOOK_SANITIZE=ON
"$build/sanitize/tests/engine/engine_tests" --gtest_brief=1

say "Each C++ file must pass clang-tidy alone"
tools/check-cpp.sh alone

tools/check-platforms.sh

say "The GPU's tests and benchmark must build with no R and no Eigen"
tools/gather-gpu-kit.sh
CMAKE_CXX_COMPILER_LAUNCHER=ccache tools/test-gpu.sh "$build/gpu.log" build
cmake --build "$build/gpu" --parallel "$jobs" --target engine_tests >/dev/null
"$build/gpu/tests/engine/engine_tests" --gtest_brief=1 --gtest_filter='OpCases.*'

tools/check-cran.sh
tools/check-cran.sh clang++
tools/check-tidymodels.sh
tools/check-install.sh
tools/check-cuda-install.sh
export R_LIBS=$build/library${R_LIBS:+:$R_LIBS}

tools/check-live.sh

check_example() {
  say "The example $1 must reach $2"
  Rscript -e "pdf(NULL); source('inst/examples/$1.R'); stopifnot(with(scores, $2))"
}
check_example fashion_mnist 'accuracy >= 0.875'
check_example fashion_cnn 'accuracy >= 0.9'
check_example austen_attention 'accuracy >= 2 * majority'
check_example clips_to_text 'exact >= 0.9'

say "fit() must match or beat R's linear models"
Rscript tools/check-fit.R

say "All checks passed"
