#!/usr/bin/env bash
# Installs the package outside the checkout, from its tarball, by remotes::install_git() and as a
# binary package, and trains a model with each.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_r
need_r_packages remotes
need_zlib
need_commands ccache:ccache git:git

has_cuda=true
found=$(sh tools/find-cuda.sh) || has_cuda=false
if $has_cuda; then tools/build-binary.sh; fi

place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT
copy_sources "$place/source"
cd "$place"
mkdir tarball git binary tmp
export_make_settings
export TENTERHOOK_CUDA=no
export TMPDIR=$place/tmp CCACHE_BASEDIR=$place

trains_from() {
  Rscript -e "library(tenterhook, lib.loc = '$1'); set.seed(1)" \
    -e 'fitted <- fit(dnn_classifier(16), Species ~ ., data = iris); print(fitted)' \
    -e 'stopifnot(mean(predict(fitted, iris)[[1]] == iris[[5]]) > 0.9)'
}

say "Installing from the tarball"
R CMD build --no-build-vignettes source >log 2>&1 || die "$(tail -n 40 log)"
R CMD INSTALL --library=tarball tenterhook_*.tar.gz >log 2>&1 || die "$(tail -n 40 log)"
trains_from tarball

say "Installing by remotes::install_git()"
git -C source init -q
git -C source add .
git -C source -c user.name=check -c user.email=check@example.invalid commit -qm "The sources"
Rscript -e "remotes::install_git('file://$place/source', lib = '$place/git', git = 'external',
  dependencies = FALSE)" >log 2>&1 || die "$(tail -n 40 log)"
trains_from git

if ! $has_cuda; then
  say "Skipping the binary package: $found"
  exit
fi
say "Installing the binary package, with no compiler"
printf '%s = false\n' CC CXX CXX17 >Makevars
R_MAKEVARS_USER=$place/Makevars MAKE=false \
  R CMD INSTALL --library=binary "$build"/binary/tenterhook_*.tar.gz >log 2>&1 ||
  die "$(tail -n 40 log)"
trains_from binary
if ldd binary/tenterhook/libs/tenterhook.so | grep -E 'lib(mpi|cu(da|blas|dnn)|nccl)'; then
  die "The binary package would not load on a machine without the libraries above."
fi
