#!/usr/bin/env bash
# Runs clang-format and clang-tidy on all the C++. clang-tidy takes each file alone, which also
# shows that none leans on another file of its unit.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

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
export clang_tidy=$newer/bin/clang-tidy
[[ -x $clang_tidy ]] || clang_tidy=clang-tidy

cmake -S . -B "$build/alone" -DCMAKE_UNITY_BUILD=OFF -DEIGEN_INCLUDE_DIR="$(r_include RcppEigen)" \
  -DTENTERHOOK_BRIDGE_INCLUDES="$(bridge_includes)" >/dev/null

# A file that passed is not checked again until it, a header that it includes, or the rules change.
tidy() {
  local stamp
  stamp=$({
    "$clang_tidy" --version
    cat .clang-tidy
    c++ -x c++ -MM -MG -Isrc -Isrc/engine -Itests/engine "$1" | tr ' ' '\n' | grep -E '^(src|tests|inst|bench)/' | xargs cat
  } | sha256sum | cut -c 1-64)
  [[ ! -e $stamps/$stamp ]] || return 0
  local output
  if ! output=$("$clang_tidy" --quiet --extra-arg=-w -p .build/alone "$1" 2>&1); then
    grep -v 'warnings\? generated' <<<"$output"
    return 1
  fi
  touch "$stamps/$stamp"
}
export -f tidy
export stamps=${XDG_CACHE_HOME:-$HOME/.cache}/tenterhook/clang-tidy
mkdir -p "$stamps"
# The kernels are checked as the host compiles them. What needs CUDA is checked if CMake found that.
# shellcheck disable=SC2016 # The inner shell expands it.
sed -n "s|^ *\"file\": \"$PWD/\(.*\)\",\?$|\1|p" .build/alone/compile_commands.json | sort -u |
  xargs -P "$jobs" -n 1 bash -c 'tidy "$1"' tidy
