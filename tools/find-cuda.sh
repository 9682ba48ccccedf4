#!/bin/sh
# Looks for the CUDA toolkit and cuDNN, for `configure` and for CMake. Prints five lines: nvcc, the
# toolkit's library folder, cuDNN's include folder, cuDNN's library folder, and their versions. If
# they can't be used it prints the reason, and fails. vignette("gpu") lists the variables it reads.
set -eu

give_up() {
  echo "$1"
  exit 1
}

# Prints the first of the folders $2... that has the file $1.
folder_with() {
  file=$1
  shift
  for folder in "$@"; do
    if [ -e "$folder/$file" ]; then
      echo "$folder"
      return
    fi
  done
  return 1
}

[ "${TENTERHOOK_CUDA:-}" != no ] || give_up "TENTERHOOK_CUDA is 'no'"
[ "$(uname -s)" = Linux ] || give_up "the GPU back end is for Linux"

if [ -n "${CUDA_HOME:-}" ]; then
  nvcc=$CUDA_HOME/bin/nvcc
  [ -x "$nvcc" ] || give_up "CUDA_HOME is set, but there is no $nvcc"
else
  nvcc=$(command -v nvcc || echo /usr/local/cuda/bin/nvcc)
  [ -x "$nvcc" ] || give_up "nvcc was not found; set CUDA_HOME"
fi
nvcc=$(readlink -f "$nvcc")
home=$(dirname "$(dirname "$nvcc")")
cuda_version=$("$nvcc" --version 2>&1 | sed -n 's/.*release \([0-9]*\.[0-9]*\).*/\1/p')
[ -n "$cuda_version" ] || give_up "$nvcc does not run"
[ "${cuda_version%.*}" -ge 13 ] || give_up "$nvcc is CUDA $cuda_version, and 13 is needed"

machine=$(uname -m)
cuda_libraries=$(folder_with libcudart_static.a "$home/lib64" "$home/lib" \
  "$home/targets/$machine-linux/lib" "/usr/lib/$machine-linux-gnu") ||
  give_up "libcudart_static.a was not found under $home"

if [ -n "${CUDNN_HOME:-}" ]; then set -- "$CUDNN_HOME"; else set -- "$home" /usr/local /usr; fi
for root in "$@"; do
  cudnn_include=$(folder_with cudnn_version.h "$root/include" "$root/include/$machine-linux-gnu") &&
    break
done
[ -n "$cudnn_include" ] || give_up "cuDNN was not found under $*; set CUDNN_HOME"
cudnn_version=$(sed -n 's/^#define CUDNN_M[AI][JN]OR *\([0-9]*\).*/\1/p' \
  "$cudnn_include/cudnn_version.h" | paste -s -d . -)
[ "${cudnn_version%.*}" = 9 ] || give_up "$cudnn_include has cuDNN $cudnn_version, and 9 is needed"
cudnn_libraries=$(folder_with libcudnn.so.9 "$root/lib64" "$root/lib" "$root/lib/$machine-linux-gnu") ||
  give_up "libcudnn.so.9 was not found under $root; set CUDNN_HOME"

printf '%s\n' "$nvcc" "$cuda_libraries" "$cudnn_include" "$cudnn_libraries" \
  "CUDA $cuda_version and cuDNN $cudnn_version"
