#!/usr/bin/env bash
# Checks the objects that `R CMD INSTALL .` left in src/.
set -euo pipefail
cd "$(dirname "$0")/../src"
problems=0

# The linker keeps one copy of a weak symbol. If it kept one from these files, a processor without
# their instructions would crash in portable code.
for isa in avx2 avx512; do
  symbols=$(nm --demangle --defined-only --extern-only "engine/cpu/simd/$isa.o")
  if grep -v -E "tenterhook::${isa}(_bfloat16)?_kernels\(\)" <<<"$symbols" | grep .; then
    echo "$isa.o exports the symbols above."
    problems=1
  fi
done

# A package must not print past R's console, end the process, or use the C library's generator.
used=$(nm --undefined-only tenterhook.so)
if grep -E ' (abort|_?exit|__assert_fail|(__)?v?s?printf(_chk)?|puts|putchar|std(out|err)|s?rand(om)?|_ZSt4c(out|err))(@|$)' <<<"$used"; then
  echo "tenterhook.so uses the symbols above."
  problems=1
fi

# MPI's and NVIDIA's libraries are loaded on first use, so the linker must not have asked for them.
if grep -E ' (P?MPI_|ompi_|cublas|cudnn|nccl)' <<<"$used"; then
  echo "tenterhook.so would not load without the libraries of the symbols above."
  problems=1
fi

exit $problems
