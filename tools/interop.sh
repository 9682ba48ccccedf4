#!/usr/bin/env bash
# Shows that TensorFlow 2.15, TensorBoard and NumPy read what tenterhook writes, that TensorFlow
# trains on from one of our model directories, and that it and ONNX Runtime run our exports.
# Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_r
need_r_packages jsonlite survival
need_tensorflow
install_package "$build/library"

written=$(mktemp -d)
trap 'rm -rf "$written"' EXIT
say "Writing files with tenterhook"
R_LIBS=$build/library${R_LIBS:+:$R_LIBS} Rscript tools/interop/write.R "$written"
say "Reading them with TensorFlow, TensorBoard and NumPy"
"$environments/tf/bin/python" tools/interop/read.py "$written"

need_onnx_runtime
[[ -d /usr/share/datasets/fashion-mnist ]] || apt_install dataset-fashion-mnist
say "Exporting models, and running them with TensorFlow and ONNX Runtime"
R_LIBS=$build/library${R_LIBS:+:$R_LIBS} Rscript tools/interop/export.R "$written/exports" cnn
"$environments/tf/bin/python" tools/interop/served.py tensorflow "$written/exports"
"$environments/onnx/bin/python" tools/interop/served.py onnxruntime "$written/exports"
