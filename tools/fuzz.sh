# shellcheck shell=bash disable=SC2154
# ./dev fuzz [SECONDS [TARGET...]]: runs each target of tests/fuzz for that long.
# What they learn stays in build/fuzz, and so does an input that fails.

# shellcheck source=tools/sanitizers.sh
source tools/sanitizers.sh

seconds=${1:-60}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(frames lua options python server values)

need_to_test
build_release -DPOLYPOOL_TESTS=ON
build_sanitized address
mkdir -p "$build/fuzz"
{
  cat tests/fuzz/words.dict
  sed -n 's/^  {"\([a-z_]*\)".*/"\\"\1\\":"\n"\\"\1_ms\\":"/p' core/options/table.hpp
} >"$build/fuzz/words.dict"

# A search for leaks after each input, and ranking inputs by entropy, each cost more than the input.
# Leaks are still found at exit.
for target in "${targets[@]}"; do
  say "fuzz: $target"
  mkdir -p "$build/fuzz/$target"
  run_sanitized "$build/address/tests/fuzz_$target" "$build/fuzz/$target" -dict="$build/fuzz/words.dict" \
    -max_total_time="$seconds" -max_len=600 -len_control=0 -timeout=30 -detect_leaks=0 -entropic=0 \
    -artifact_prefix="$build/fuzz/$target-" 2>"$build/fuzz/$target.log" ||
    { tail -n 80 "$build/fuzz/$target.log" && exit 1; }
  grep DONE "$build/fuzz/$target.log"
done
