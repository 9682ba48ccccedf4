#!/usr/bin/env bash
# Regenerates NAMESPACE and man/.
set -euo pipefail
cd "$(dirname "$0")/.."
Rscript -e 'roxygen2::roxygenise(load_code = "source")'
