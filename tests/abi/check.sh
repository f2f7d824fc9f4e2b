#!/usr/bin/env bash
# check.sh RUNTIME [--record]: compares a built tree's ABI with the baseline, or records a new one.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
runtime=$(readlink -f "$1")
library=$runtime/lib/libpolypool.so.0
include=$runtime/include
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

compile() { "$@" -I "$include" -Wall -Wextra -Werror -pedantic-errors; }

for header in "$include"/*.h; do
  compile cc -std=c99 -Wstrict-prototypes -fsyntax-only -x c "$header"
  compile c++ -std=c++11 -fsyntax-only -x c++ "$header"
done

# The library exports what the headers declare, and nothing else.
declared=$(cc -E -P "$include/polypool_worker.h" | grep -oP '\btp_\w+(?=\()' | sort)
diff <(echo "$declared") <(nm -D --defined-only "$library" | awk '$2 != "A" { print $3 }' | sed 's/@.*//' | sort)

# abidiff reads a stand-in that defines each function as the headers declare it. In the library's
# own debug information the opaque handles have bodies, which are no part of the ABI.
describe() {
  local headers=$1 output=$2
  {
    echo '#include <polypool_worker.h>'
    cc -E -P "$headers/polypool_worker.h" | tr '\n' ' ' | grep -oP '[^;]*\btp_\w+\([^;]*\)(?=;)' | sed 's/$/ {}/'
  } >"$scratch/abi.c"
  (cd "$scratch" && cc -g -w -shared -fPIC -I "$headers" -o abi.so abi.c \
    -Wl,--version-script="$here/../../capi/polypool.map" -Wl,-soname,"$(objdump -p "$library" | awk '/SONAME/ { print $2 }')")
  abidw --no-corpus-path --no-comp-dir-path --no-show-locs --no-architecture --no-elf-needed \
    --type-id-style hash "$scratch/abi.so" >"$output"
}

# No function's type mentions the constants, so abidiff does not see them.
constants() {
  {
    echo '#include <polypool_worker.h>'
    echo '#include <stdio.h>'
    echo 'int main(void) {'
    cc -E -P "$include/polypool_worker.h" | grep -oP '\bTP_\w+' | sed 's/.*/printf("& %d\\n", &);/'
    echo '}'
  } | compile cc -x c - -o "$scratch/constants"
  "$scratch/constants"
}

if [[ ${2:-} == --record ]]; then
  describe "$include" "$here/baseline.abi"
  constants >"$here/constants.txt"
fi
describe "$include" "$scratch/today.abi"
abidiff --harmless "$here/baseline.abi" "$scratch/today.abi"
diff "$here/constants.txt" <(constants)

# The comparison can fail: it notices a narrower parameter.
cp -r "$include" "$scratch/changed"
sed -i 's/int64_t drain_ms/int32_t drain_ms/' "$scratch/changed/polypool.h"
describe "$scratch/changed" "$scratch/changed.abi"
grep -q tp_close <(abidiff "$here/baseline.abi" "$scratch/changed.abi")
echo "$(wc -l <<<"$declared") functions and $(wc -l <"$here/constants.txt") constants match the baseline"
