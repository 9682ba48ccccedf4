#!/usr/bin/env bash
# Installs whatever is missing, installs tenterhook, fits a table, and trains a model with hooks.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_r
# shellcheck disable=SC2119 # The demo needs only the hard dependencies.
need_r_packages
install_package "$(Rscript tools/r-packages.R library)"

say "Running inst/examples/quakes.R"
Rscript inst/examples/quakes.R

say "Running inst/examples/iris.R"
Rscript inst/examples/iris.R
