#!/usr/bin/env bash
# Runs clang-format and clang-tidy on all the C++. Usage: tools/check-cpp.sh [alone]
# clang-tidy takes whole units. With "alone" it takes each file by itself, which is ten times as
# slow and also shows that none leans on another file of its unit.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

case ${1:-} in
  "") units=ON ;;
  alone) units=OFF ;;
  *) die "Usage: tools/check-cpp.sh [alone]" ;;
esac

mapfile -t files < <(
  find src tests inst bench -name '*.cpp' -o -name '*.cu' -o -name '*.h' -o -name '*.inc'
)
clang-format --dry-run --Werror "${files[@]}"

# Version 22 passes over the system's headers, so it is several times as fast as Debian's.
newer=$environments/clang-tidy
if [[ ! -x $newer/bin/clang-tidy ]] && has_command micromamba; then
  say "Installing clang-tidy from conda-forge into $newer"
  micromamba create -q -y -p "$newer" -c conda-forge clang=22 clang-tools=22 || true
fi
clang_tidy=$newer/bin/clang-tidy
[[ -x $clang_tidy ]] || clang_tidy=clang-tidy

cmake -S . -B "$build/tidy" -DCMAKE_UNITY_BUILD=$units -DEIGEN_INCLUDE_DIR="$(r_include RcppEigen)" \
  -DTENTERHOOK_BRIDGE_INCLUDES="$(bridge_includes)" >/dev/null

# The kernels are checked as the host compiles them. What needs CUDA is checked if CMake found that.
sed -n 's|^ *"file": "\(.*\)",\?$|\1|p' "$build/tidy/compile_commands.json" | sort -u |
  xargs -d '\n' -P "$jobs" -n 1 "$clang_tidy" --quiet --extra-arg=-w -p "$build/tidy" 2>&1 |
  { grep -v 'warnings\? generated' || true; }
