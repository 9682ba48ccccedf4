#!/usr/bin/env bash
# Installs the package outside the checkout, from its tarball and by remotes::install_git(), and
# trains a model with each.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_r
need_r_packages remotes
need_zlib
need_commands ccache:ccache git:git

place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT
copy_sources "$place/source"
cd "$place"
mkdir tarball git tmp
printf 'CXX17 = ccache %s\nCXX17FLAGS += -g0\n' "$(R CMD config CXX17)" >Makevars
export R_MAKEVARS_USER=$place/Makevars MAKEFLAGS=-j$jobs TENTERHOOK_CUDA=no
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
