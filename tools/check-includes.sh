#!/usr/bin/env bash
# Checks the engine's layering, and that its source list is whole. See ARCHITECTURE.md.
set -euo pipefail
cd "$(dirname "$0")/../src/engine"

layers=(core io graph ops runtime cpu cuda streams data nn features placement hooks distribute trees estimator monitor export)
problems=0

complain() {
  echo "src/engine/$1"
  problems=1
}

# Only the root knows a device, and each folder sees itself and the folders before it.
allowed=""
for layer in "${layers[@]}"; do
  if [[ -d $layer ]]; then
    while IFS= read -r line; do
      complain "$line is not below $layer/"
    done < <(grep -rn '^#include "' "$layer" | grep -v -E "#include \"($layer$allowed)/")
  fi
  [[ $layer == cpu || $layer == cuda ]] || allowed+="|$layer"
done

for folder in */; do
  [[ " ${layers[*]} " == *" ${folder%/} "* ]] || complain "$folder is not a known layer"
done

while IFS= read -r line; do
  complain "$line is an R header"
done < <(grep -rn -E '^#include *[<"](R\.h|Rcpp|Rinternals|R_ext/)' .)

# The builds take what is in cuda/ by folder, since they need different parts of it.
while IFS= read -r file; do
  complain "$file is either missing or not in sources.txt"
done < <(find . -name '*.cpp' -not -path './cuda/*' | sed 's|^\./||' | sort - sources.txt | uniq -u)

exit $problems
