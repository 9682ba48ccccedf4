#!/usr/bin/env bash
# Shows that TensorFlow 2.15, TensorBoard and NumPy read what tenterhook writes, and that
# TensorFlow trains on from one of our model directories. Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_r
need_r_packages jsonlite
need_tensorflow
install_package "$build/library"

written=$(mktemp -d)
trap 'rm -rf "$written"' EXIT
say "Writing files with tenterhook"
R_LIBS=$build/library${R_LIBS:+:$R_LIBS} Rscript tools/interop/write.R "$written"
say "Reading them with TensorFlow, TensorBoard and NumPy"
"$environments/tf/bin/python" tools/interop/read.py "$written"
