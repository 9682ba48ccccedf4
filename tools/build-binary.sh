#!/usr/bin/env bash
# Builds a binary package for Linux into .build/binary/, with MPI, and with CUDA for the common
# GPUs. It needs the CUDA toolkit and cuDNN, and installs whatever else is missing.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

found=$(sh tools/find-cuda.sh) || die "The binary package needs CUDA: $found"
need_r
need_r_packages knitr rmarkdown
need_commands pandoc:pandoc git:git
need_zlib
need_mpi

# Code for one compute capability also runs on the later ones of the same generation.
common=$("${found%%$'\n'*}" --list-gpu-code | sed -n -E 's/^sm_(75|80|90|100|120)$/\1/p' | xargs)
export TENTERHOOK_CUDA_ARCHS=${TENTERHOOK_CUDA_ARCHS:-$common}

place=$build/binary
rm -rf "$place"
copy_sources "$place/source"
mkdir "$place/library"
export_make_settings
cd "$place"

say "Building the source package, with its vignettes"
TENTERHOOK_CUDA=no R CMD build source >build.log 2>&1 || die "$(tail -n 40 build.log)"
sources=$(echo tenterhook_*.tar.gz)

say "Building the binary package"
R CMD INSTALL --build --strip --library=library "$sources" 2>&1 | tee install.log | show_progress ||
  die "$(tail -n 40 install.log)"
for part in GPUs MPI; do
  grep -q "^tenterhook: building for $part too" install.log && continue
  rm tenterhook_*_R_*.tar.gz
  die "The binary package could not be built for $part, for the reason above."
done
rm -r source library "$sources"

say "Install it with: R CMD INSTALL $(echo "$place"/tenterhook_*.tar.gz)"
