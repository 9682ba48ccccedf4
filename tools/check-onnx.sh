#!/usr/bin/env bash
# Exports each kind of model with the package in .build/library, and checks that ONNX Runtime gives
# the same predictions. Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_onnx_runtime
written=$(mktemp -d)
trap 'rm -rf "$written"' EXIT
R_LIBS=$build/library${R_LIBS:+:$R_LIBS} Rscript tools/interop/export.R "$written"
"$environments/onnx/bin/python" tools/interop/served.py onnxruntime "$written"
