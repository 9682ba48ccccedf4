#!/usr/bin/env bash
# Installs the package on the simulated GPU, without CUDA, with conda-forge's CUDA 12.4 and with this
# machine's CUDA, and runs the R tests of devices on each.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

# $1 is the library, and $2 what must be true of `info`, its engine_info().
test_devices() {
  NOT_CRAN=true R_LIBS=$1${R_LIBS:+:$R_LIBS} Rscript -e "
    library(tenterhook)
    stopifnot(!any(grepl('libcu(da|blas|dnn)', readLines('/proc/self/maps'))))
    info <- print(engine_info())
    stopifnot($2)
    testthat::test_dir('tests/testthat', 'gpu|session-config', package = 'tenterhook',
                       load_package = 'installed', reporter = 'check')"
}

need_engine_tools
build_engine engine
mapfile -t simulator < <(find "$build/engine/src/engine/cuda" -path '*/gpu_common.dir/*.o')
simulator+=("$build/engine/tests/engine/libgpu_simulated.a")
rm -f src/tenterhook.so
TENTERHOOK_CUDA=no install_package "$build/library-simulated" "override GPU_UNITS =" \
  "override GPU_LIBS = ${simulator[*]}"
rm src/tenterhook.so
test_devices "$build/library-simulated" "identical(info\$gpus, 'simulated')"

TENTERHOOK_CUDA=no install_package "$build/library"
test_devices "$build/library" "!info\$cuda"

# The variable stands in for a driver, which some of these packages ask for.
CONDA_OVERRIDE_CUDA=12.4 need_environment cuda-12.4 cuda-version=12.4 cuda-nvcc cuda-cudart-static \
  libcublas-dev cudnn=9 nccl
CUDA_HOME=$environments/cuda-12.4 CUDNN_HOME="" install_package "$build/library-cuda-12"
grep -q 'with CUDA 12.4' "$build/install.log" || die "The package was not built with CUDA 12.4."
test_devices "$build/library-cuda-12" "info\$cuda"

found=$(sh tools/find-cuda.sh) || die "The installation with CUDA can't be checked: $found"
install_package "$build/library-cuda"
test_devices "$build/library-cuda" "info\$cuda"
