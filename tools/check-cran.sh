#!/usr/bin/env bash
# Runs `R CMD check --as-cran` on the built tarball, with the R that is first on the PATH, and fails
# on an error or a warning. Usage: tools/check-cran.sh [COMPILER]
# It installs the tools of the check, but no R package, and skips what needs one that is missing.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_commands ccache:ccache checkbashisms:devscripts pandoc:pandoc qpdf:qpdf tidy:tidy
need_commands pdflatex:texlive-latex-recommended makeinfo:texinfo
kpsewhich ptmr8t.tfm >/dev/null || apt_install texlive-fonts-recommended

compiler=${1:-$(R CMD config CXX17)}
check=$(check_folder "$compiler")
# Another compiler may not know R's own flags.
flags='CXX17FLAGS += -g0'
(($# == 0)) || flags='CXX17FLAGS = -O2 -Wall -pedantic'
say "R CMD check --as-cran, in $check"
rm -rf "$check"
copy_sources "$check/source"
printf 'CXX17 = ccache %s\n%s\n' "$compiler" "$flags" >"$check/Makevars"
# conda-forge's R gives the preprocessor a flag for the linker, of which clang warns on every file.
# shellcheck disable=SC2016 # make expands it.
echo 'CPPFLAGS := $(filter-out -Wl%,$(CPPFLAGS))' >>"$check/Makevars"
cd "$check"
export R_MAKEVARS_USER=$check/Makevars MAKEFLAGS=-j$jobs TENTERHOOK_CUDA=no R_RD4PDF=times,hyper
export _R_CHECK_FORCE_SUGGESTS_=false _R_CHECK_CRAN_INCOMING_CHECK_FILE_URIS_=true
# The checks that need a network.
export _R_CHECK_CRAN_INCOMING_REMOTE_=false _R_CHECK_SYSTEM_CLOCK_=false
# That of whether a missing suggested package is orphaned has no switch, so it gets an empty index.
mkdir -p web/packages
Rscript -e 'saveRDS(cbind(Package = "", Maintainer = "")[0, ], "web/packages/packages.rds")'
export R_CRAN_WEB=file://$check

# Building installs the package, for its vignettes, and the check installs it again.
mkdir tmp
export TMPDIR=$check/tmp CCACHE_BASEDIR=$check
R CMD build source
R CMD check --as-cran tenterhook_*.tar.gz
if grep -E '^Status:.*(WARNING|ERROR)' tenterhook.Rcheck/00check.log; then exit 1; fi
