#!/usr/bin/env bash
# Regenerates the Rcpp glue, NAMESPACE and man/.
set -euo pipefail
cd "$(dirname "$0")/.."
Rscript tools/document.R .
