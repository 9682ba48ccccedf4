#!/usr/bin/env bash
# Checks the layering of the engine and of the bridge, and that the files of a unit don't share private names. See
# ARCHITECTURE.md.
set -euo pipefail
cd "$(dirname "$0")/../src/engine"

mapfile -t layers < <(tr + '\n' <units.txt)
problems=0

complain() {
  echo "src/engine/$1"
  problems=1
}

# Only the root knows a device, and each folder sees itself and the folders before it.
allowed=""
for layer in "${layers[@]}"; do
  while IFS= read -r line; do
    complain "$line is not below $layer/"
  done < <(grep -rn '^#include "' "$layer" | grep -v -E "#include \"($layer$allowed)/")
  [[ $layer == cpu || $layer == cuda ]] || allowed+="|$layer"
done

allowed=""
for layer in values graphs runs; do
  allowed+="|$layer"
  while IFS= read -r line; do
    complain "$line is not below $layer/"
  done < <(grep -rn '^#include "bridge/' "../bridge/$layer" | grep -v -E "\"bridge/(${allowed#|})/")
done

for folder in */; do
  [[ " ${layers[*]} " == *" ${folder%/} "* ]] || complain "$folder is not in units.txt"
done

while IFS= read -r line; do
  complain "$line is an R header"
done < <(grep -rn -E '^#include *[<"](R\.h|Rcpp|Rinternals|R_ext/)' .)

# The files of a unit share one unnamed namespace. The compiler accepts two functions of one name
# there as overloads, and might then call the other file's.
shared_private_functions() {
  awk '/^namespace \{/ { is_private = 1 }
    /^\}  \/\/ namespace$/ { is_private = 0 }
    is_private && /^[A-Za-z[][^=(]* [a-z_0-9]+\(/ {
      name = $0; sub(/\(.*/, "", name); sub(/.* /, "", name)
      if (name in owner && owner[name] != FILENAME) print FILENAME " and " owner[name] " both define " name "()"
      owner[name] = FILENAME
    }' "$@"
}
for unit in $(<units.txt) cuda+placement/probes cuda/kernels cuda/nvidia \
  ..+../bridge/values+../bridge/graphs+../bridge/runs \
  ../../tests/engine{,/support+../../tests/engine/gpu}; do
  IFS=+ read -ra folders <<<"$unit"
  mapfile -t files < <(find "${folders[@]}" -maxdepth 1 -name '*.c*')
  while IFS= read -r line; do complain "$line"; done < <(shared_private_functions "${files[@]}")
done

exit $problems
