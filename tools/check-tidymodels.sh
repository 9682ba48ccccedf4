#!/usr/bin/env bash
# Debian has no parsnip, so this takes R and every suggested package from conda-forge. With them it
# runs tools/check-cran.sh, and then the tests of tidymodels that are too slow for CRAN.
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
