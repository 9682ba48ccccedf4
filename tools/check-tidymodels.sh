#!/usr/bin/env bash
# Debian has no parsnip, so this takes R and every suggested package from conda-forge. With them it
# runs tools/check-cran.sh, and then the tests of tidymodels that are too slow for CRAN, and those
# of vip, DALEX and marginaleffects.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_r
read -r -a packages <<<"$(Rscript tools/r-packages.R conda)"
need_environment tidymodels r-base zlib "${packages[@]}"
export PATH=$environments/tidymodels/bin:$PATH TENTERHOOK_MPI=no
unset R_LIBS

compiler=$(R CMD config CXX17)
tools/check-cran.sh "$compiler"
say "The tests of tidymodels"
NOT_CRAN=true R_LIBS=$(check_folder "$compiler")/tenterhook.Rcheck Rscript -e "
  testthat::test_dir('tests/testthat', 'parsnip|tidiers', package = 'tenterhook',
                     load_package = 'installed', reporter = 'check')"

say "The tests of the packages that this one enhances"
# conda-forge has no version of R with both vip and nanoarrow, so these get one of their own.
need_environment explainers r-base r-dalex r-marginaleffects r-mass r-survival r-testthat r-vip \
  r-magrittr r-tidyselect r-withr
NOT_CRAN=true R_LIBS=$(check_folder "$compiler")/tenterhook.Rcheck \
  "$environments/explainers/bin/Rscript" -e "
  testthat::test_dir('tests/testthat', 'explain-packages', package = 'tenterhook',
                     load_package = 'installed', reporter = 'check')"
