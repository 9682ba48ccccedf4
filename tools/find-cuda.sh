#!/bin/sh
# Looks for the CUDA toolkit and NVIDIA's libraries, for `configure` and for CMake: in the usual
# system folders, in a conda environment, and in NVIDIA's Python wheels. vignette("gpu") lists the
# variables that it reads. If they can't be used it prints the reason, and fails. Otherwise it prints
# a line for each of these:
#   nvcc
#   the folder of libcudart_static.a
#   the include folders, in order, separated by spaces
#   the folders of the libraries cuBLASLt, cuDNN and NCCL, on three lines
#   the versions
set -eu

give_up() {
  echo "$1"
  exit 1
}

machine=$(uname -m)

# Prints the first folder that has the file $2, of those for headers or libraries ($1 is `include` or
# `lib`) under the roots $3...
folder_with() {
  kind=$1
  file=$2
  shift 2
  for root in "$@"; do
    for folder in "${kind}64" "targets/$machine-linux/$kind" "$kind" "$kind/$machine-linux-gnu"; do
      if [ -e "$root/$folder/$file" ]; then
        echo "$root/$folder"
        return
      fi
    done
  done
  return 1
}

[ "${TENTERHOOK_CUDA:-}" != no ] || give_up "TENTERHOOK_CUDA is 'no'"
[ "$(uname -s)" = Linux ] || give_up "the GPU back end is for Linux"

# An R from conda finds its own environment even when that is not active.
conda=${CONDA_PREFIX:-}
if [ -d "${R_HOME:-}/../../conda-meta" ]; then conda="$conda ${R_HOME%/lib/R}"; fi
wheels=$(python3 -c 'import os, sys
print(*filter(os.path.isdir, (path + "/nvidia" for path in sys.path if path)))' 2>/dev/null || true)

if [ -n "${CUDA_HOME:-}" ]; then
  nvcc=$CUDA_HOME/bin/nvcc
  [ -x "$nvcc" ] || give_up "CUDA_HOME is set, but there is no $nvcc"
else
  nvcc=$(command -v nvcc || true)
  # The wheels of CUDA 12 have no nvcc.
  for root in $conda /usr/local/cuda $(for folder in $wheels; do echo "$folder"/cu[0-9]*; done); do
    [ -x "$nvcc" ] || nvcc=$root/bin/nvcc
  done
  [ -x "$nvcc" ] || give_up "nvcc was not found; set CUDA_HOME"
fi
nvcc=$(readlink -f "$nvcc")
# What is on the PATH may be a script that runs nvcc, so nvcc is asked where it lives.
here=$("$nvcc" --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^#\$ _HERE_=//p')
home=$(dirname "${here:-$(dirname "$nvcc")}")
cuda_version=$("$nvcc" --version 2>&1 | sed -n 's/.*release \([0-9]*\.[0-9]*\).*/\1/p')
[ -n "$cuda_version" ] || give_up "$nvcc does not run"
major=${cuda_version%.*}
[ "$major" -ge 12 ] || give_up "$nvcc is CUDA $cuda_version, and 12 or later is needed"

runtime_libraries=$(folder_with lib libcudart_static.a "$home" /usr) ||
  give_up "libcudart_static.a was not found under $home"

# Prints where the library $1 may be. Its wheel counts only if that is for this major version of CUDA.
roots_of() {
  echo "$home $conda"
  for folder in $wheels; do
    for record in "$folder/../nvidia_$1_cu$major"-*; do
      if [ -e "$record" ]; then echo "$folder/$1"; fi
    done
    echo "$folder/cu$major"
  done
  echo /usr/local /usr
}

cudnn_root=""
seen=""
for root in ${CUDNN_HOME:-$(roots_of cudnn)}; do
  cudnn_include=$(folder_with include cudnn_version.h "$root") || continue
  cudnn_version=$(sed -n 's/^#define CUDNN_M[AI][JN]OR *\([0-9]*\).*/\1/p' \
    "$cudnn_include/cudnn_version.h" | paste -s -d . -)
  seen="$cudnn_include has cuDNN $cudnn_version, and 9 is needed"
  [ "${cudnn_version%.*}" = 9 ] || continue
  cudnn_root=$root
  break
done
[ -n "$cudnn_root" ] || give_up "${seen:-cuDNN 9 for CUDA $major was not found}; set CUDNN_HOME"
cudnn_libraries=$(folder_with lib libcudnn.so.9 "$cudnn_root") ||
  give_up "libcudnn.so.9 was not found under $cudnn_root; set CUDNN_HOME"

# Where one of these is missing, the compiler and the loader may still find it by their own paths.
# shellcheck disable=SC2046 # One argument for each root.
{
  runtime_include=$(folder_with include cuda_runtime_api.h "$home" /usr || true)
  cublas_include=$(folder_with include cublasLt.h $(roots_of cublas) || true)
  cublas_libraries=$(folder_with lib "libcublasLt.so.$major" $(roots_of cublas) || true)
  nccl_include=$(folder_with include nccl.h $(roots_of nccl) || true)
  nccl_libraries=$(folder_with lib libnccl.so.2 $(roots_of nccl) || true)
}

# The toolkit's headers come before cuBLASLt's, whose wheel has those of another toolkit beside them.
printf '%s\n' "$nvcc" "$runtime_libraries" \
  "$cudnn_include $runtime_include $nccl_include $cublas_include" \
  "${cublas_libraries:-$runtime_libraries}" "$cudnn_libraries" \
  "${nccl_libraries:-$runtime_libraries}" "CUDA $cuda_version and cuDNN $cudnn_version"
