# shellcheck shell=bash
# Functions that install what the other scripts need, and say so. Source it from the project root.

build=$PWD/.build
jobs=$(getconf _NPROCESSORS_ONLN)
environments=${TENTERHOOK_BENCH_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/tenterhook/bench}
# So that ccache serves any checkout, wherever it is.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1

say() { printf '\n== %s\n' "$*"; }

die() {
  printf '%s\n' "$*" >&2
  exit 1
}

has_command() { command -v "$1" >/dev/null 2>&1; }

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# Installs those of the Debian or Ubuntu packages that are missing.
apt_install() {
  local missing=() package
  has_command apt-get || die "Install these, or their equivalents on this system: $*"
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "Installing with apt-get: ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Takes pairs of COMMAND:PACKAGE, and installs the packages whose command is missing.
need_commands() {
  local pair packages=()
  for pair in "$@"; do has_command "${pair%%:*}" || packages+=("${pair##*:}"); done
  ((${#packages[@]} == 0)) || apt_install "${packages[@]}"
}

need_r() {
  if ! has_command Rscript; then
    apt_install r-base-dev
    r_packages_from=apt
  fi
  need_commands make:make c++:g++
  Rscript -e 'quit(status = as.integer(getRversion() < "4.2"))' ||
    die "tenterhook needs R 4.2 or later; this is $(R --version | head -n 1)."
}

r_is_the_systems() { has_command dpkg && dpkg -S "$(R RHOME)/bin/R" >/dev/null 2>&1; }

# Installs the package's dependencies and any further R packages that are named. R's own installer
# goes first, unless `r_packages_from` is "apt"; the system's R can fall back on its r-cran-*.
need_r_packages() {
  local missing
  missing=$(Rscript tools/r-packages.R missing "$@")
  [[ -n $missing ]] || return 0
  if [[ ${r_packages_from:-} != apt ]] || ! r_is_the_systems; then
    say "Installing with install.packages(): $missing"
    MAKEFLAGS=-j$jobs Rscript tools/r-packages.R install "$@" || true
    missing=$(Rscript tools/r-packages.R missing "$@")
  fi
  if [[ -n $missing ]] && r_is_the_systems; then
    # shellcheck disable=SC2046,SC2086 # One argument for each package.
    apt_install $(printf 'r-cran-%s\n' $missing | tr '[:upper:]' '[:lower:]')
    missing=$(Rscript tools/r-packages.R missing "$@")
  fi
  [[ -z $missing ]] || die "These R packages are missing or too old: $missing"
}

# Reads the log of an installation, and prints what `configure` found and each unit as it starts.
show_progress() {
  local line started=0 total
  while IFS= read -r line; do
    if [[ $line =~ ^tenterhook:\ the\ build\ has\ ([0-9]+)\ units ]]; then
      total=${BASH_REMATCH[1]}
    elif [[ $line == tenterhook:* ]]; then
      echo "${line#tenterhook: }"
    elif [[ $line =~ \ -c\ .*/([^/]+)\.cpp\ -o\  ]]; then
      printf '[%2d/%d] compiling %s\n' $((++started)) "$total" "${BASH_REMATCH[1]}"
    fi
  done
}

# Makes R compile with its own flags but no debugging data, on every processor, and through ccache
# if it is there. Any arguments are further lines for make.
export_make_settings() {
  local makevars=$build/Makevars
  mkdir -p "$build"
  cat "${R_MAKEVARS_USER:-$HOME/.R/Makevars}" >"$makevars.new" 2>/dev/null || true
  if has_command ccache && [[ $(R CMD config CXX17) != *ccache* ]]; then
    printf '\nCXX17 = ccache %s\nNVCC_LAUNCHER = ccache\n' "$(R CMD config CXX17)" >>"$makevars.new"
  fi
  printf '\n%s' "CXX17FLAGS += -g0" "$@" >>"$makevars.new"
  mv "$makevars.new" "$makevars"
  export R_MAKEVARS_USER=$makevars MAKEFLAGS=-j$jobs
}

# Installs tenterhook into the library $1. Further arguments are lines for make. Stripping covers
# the objects that an earlier `R CMD INSTALL .` left in src/.
install_package() (
  local log=$build/install.log
  need_zlib
  mkdir -p "$1"
  export_make_settings "${@:2}"
  say "Installing tenterhook into $1"
  R CMD INSTALL --strip --library="$1" . 2>&1 | tee "$log" | show_progress ||
    die "$(tail -n 40 "$log")"
)

# Copies the project's files, and no build product, into the new folder $1.
copy_sources() {
  mkdir -p "$1"
  git ls-files -z --cached --others --exclude-standard |
    tar -c --null --ignore-failed-read -T - | tar -x -C "$1"
}

# Where tools/check-cran.sh works, with the R on the PATH and the compiler $1.
check_folder() { echo "$build/check/$(Rscript -e 'cat(format(getRversion()))')-$(basename "$1")"; }

need_zlib() { c++ -E -x c++ - <<<'#include <zlib.h>' &>/dev/null || apt_install zlib1g-dev; }

need_mpi() {
  if has_command mpirun && mpicc -E -x c - <<<'#include <mpi.h>' &>/dev/null; then return; fi
  apt_install libopenmpi-dev openmpi-bin
}

need_engine_tools() {
  need_commands cmake:cmake
  need_zlib
  [[ -e /usr/include/gtest/gtest.h ]] || ! has_command apt-get || apt_install libgtest-dev
}

r_include() { Rscript -e "cat(system.file('include', package = '$1', mustWork = TRUE))"; }

bridge_includes() { Rscript -e 'cat(R.home("include"))'; }

# Configures and builds the engine and its tests in .build/$1. Further arguments go to CMake.
# `engine_target` may name the one target to build.
build_engine() {
  local directory=$build/$1 launcher=""
  shift
  if has_command ccache; then launcher=ccache; fi
  cmake -S . -B "$directory" -DCMAKE_CXX_COMPILER_LAUNCHER=$launcher \
    -DEIGEN_INCLUDE_DIR="$(r_include RcppEigen)" "$@" >/dev/null &&
    cmake --build "$directory" --parallel "$jobs" --target "${engine_target:-all}" | { grep -v -E '^\[|^Consolidate' || true; }
}

# Like build_engine, for 64-bit ARM and into $build/aarch64. Also installs qemu, to run the result.
build_for_aarch64() {
  dpkg --print-foreign-architectures | grep -qx arm64 || as_root dpkg --add-architecture arm64
  apt_install g++-aarch64-linux-gnu qemu-user zlib1g-dev:arm64 libstdc++6:arm64
  TENTERHOOK_CUDA=no build_engine aarch64 -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc \
    -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON "$@"
}

# Makes the conda environment $environments/$1 from the packages that follow.
need_environment() {
  local prefix=$environments/$1
  shift
  [[ ! -s $prefix/conda-meta/history ]] || return 0
  has_command micromamba || die "This needs micromamba on the PATH, to install: $*"
  say "Installing from conda-forge into $prefix: $*"
  micromamba create -q -y -p "$prefix" -c conda-forge "$@"
}

need_tensorflow() {
  need_environment tf python=3.11 tensorflow-cpu=2.15 tensorflow-estimator=2.15 pandas 'numpy<2'
}

need_onnx_runtime() { need_environment onnx python=3.12 onnx 'onnxruntime=*=*cpu'; }
