#!/usr/bin/env bash
# Times a transformer that writes text in one loop of the graph, beside PyTorch's eager loop.
# Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_r
need_environment decode python=3.12 pytorch-cpu safetensors numpy
install_package "$build/library"
R_LIBS=$build/library${R_LIBS:+:$R_LIBS} Rscript bench/decode.R "$build/transformer.safetensors"
"$environments/decode/bin/python" bench/decode.py "$build/transformer.safetensors"
