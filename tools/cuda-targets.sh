#!/bin/sh
# Prints the compute capabilities that the nvcc $1 is to compile for: those in
# TENTERHOOK_CUDA_ARCHS, or else those of this machine's GPUs, or else the A100's.
set -eu

targets=${TENTERHOOK_CUDA_ARCHS:-}
if [ -z "$targets" ]; then
  # A GPU that is newer than the toolkit runs the PTX instead.
  known=$("$1" --list-gpu-code | sed 's/^sm_//')
  targets=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
    tr -d . | grep -x -F "$known" | sort -n -u | paste -s -d ' ' -)
fi
echo "${targets:-80}"
