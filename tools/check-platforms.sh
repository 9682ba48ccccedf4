#!/usr/bin/env bash
# Builds the engine for other platforms, and runs its tests there as nearly as Debian on x86-64 can.
#   windows   mingw-w64, which Rtools uses, under Wine
#   aarch64   the NEON and the portable kernels, under qemu
#   libc++    clang++ with the standard library of macOS
# Name some of them, or none for all.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_r
# shellcheck disable=SC2119 # The package's own dependencies, for Eigen.
need_r_packages
need_engine_tools
apt_install googletest ccache

export TENTERHOOK_CUDA=no
engine_target=engine_tests
settings=(-DTENTERHOOK_WERROR=ON -DTENTERHOOK_GTEST_SOURCE=/usr/src/googletest
  -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON)

check_windows() {
  apt_install g++-mingw-w64-x86-64-posix libz-mingw-w64-dev wine wine64
  # Rtools has iconv, but Debian has none for Windows.
  need_environment windows-iconv --platform win-64 --no-deps libiconv
  local iconv=$environments/windows-iconv/Library
  build_engine windows "${settings[@]}" -DCMAKE_SYSTEM_NAME=Windows \
    -DCMAKE_CXX_COMPILER=x86_64-w64-mingw32-g++-posix -DCMAKE_EXE_LINKER_FLAGS=-static \
    -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc-posix -DZLIB_ROOT=/usr/x86_64-w64-mingw32 \
    -DZLIB_LIBRARY=/usr/x86_64-w64-mingw32/lib/libz.a \
    -DIconv_INCLUDE_DIR="$iconv/include" -DIconv_LIBRARY="$iconv/lib/iconv.lib"
  LC_ALL=C.UTF-8 WINEPATH=$iconv/bin WINEPREFIX=$build/wine WINEDEBUG=-all \
    wine "$build/windows/tests/engine/engine_tests.exe" --gtest_brief=1
}

check_aarch64() {
  build_for_aarch64 "${settings[@]}"
  # qemu 7 itself aborts when a forked child of a threaded program starts a thread.
  qemu-aarch64 "$build/aarch64/tests/engine/engine_tests" --gtest_brief=1 \
    --gtest_filter=-ThreadPool.WorksInAForkedChild
}

check_libcxx() {
  apt_install clang libc++-dev libc++abi-dev
  build_engine libcxx "${settings[@]}" -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_C_COMPILER=clang \
    -DCMAKE_CXX_FLAGS=-stdlib=libc++
  "$build/libcxx/tests/engine/engine_tests" --gtest_brief=1
}

(($# > 0)) || set -- windows aarch64 libc++
for platform in "$@"; do
  say "Engine tests for $platform"
  case $platform in
    windows) check_windows ;;
    aarch64) check_aarch64 ;;
    libc++) check_libcxx ;;
    *) die "Usage: tools/check-platforms.sh [windows] [aarch64] [libc++]" ;;
  esac
done
