#!/usr/bin/env bash
# Gathers into .build/gpu-kit what tools/test-gpu.sh needs and a machine with no network may lack:
# GoogleTest's source and zlib's headers. Take that folder along with the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

apt_install googletest zlib1g-dev
kit=$build/gpu-kit
rm -rf "$kit"
mkdir -p "$kit/zlib" "$kit/googletest/googletest"
cp /usr/include/{zlib,zconf}.h "$kit/zlib"
cp /usr/src/googletest/CMakeLists.txt "$kit/googletest"
cp -r /usr/src/googletest/googletest/{CMakeLists.txt,cmake,include,src} "$kit/googletest/googletest"
du -sh "$kit"
