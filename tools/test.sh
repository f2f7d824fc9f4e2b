# shellcheck shell=bash disable=SC2154
# ./dev test [SUITE...], where a suite is one of those in `suites` or `cross_suites`, `portable`, or `all`.
# The suite `manylinux` runs only by name, before a release.

suites=(core capi node python lua system compatibility abi model stress sanitizers fuzz packages)
cross_suites=(windows macos arm64 musl)

# shellcheck source=tools/sanitizers.sh
source tools/sanitizers.sh
# shellcheck source=tools/other-systems.sh
source tools/other-systems.sh

# Each runs in a subshell that sees the built tree, and has shared pools of its own.
suite_core() { "$release/tests/core_tests" --gtest_brief=1; }

suite_capi() { "$release/tests/capi_tests"; }

suite_node() {
  node --test --test-reporter=spec --test-concurrency=1 tests/node/*.test.js
  # Side by side, as these tests mostly wait for processes to start.
  printf '%s\n' koffi ffi-napi |
    xargs -P 2 -I FFI_NAME env POLYPOOL_FFI=FFI_NAME node --test --test-reporter=dot --test-concurrency=1 tests/node/*.test.js
}

suite_python() { "$venv/bin/pytest" -q tests/python; }

suite_lua() {
  lua5.4 "$(command -v busted)" tests/lua
  for lua in luajit lua5.1 lua5.2 lua5.3; do
    "$lua" "$(command -v busted)" --exclude-pattern=54 tests/lua
  done
}

# What spans hosts: values, the command, shared pools, the examples and the manual.
suite_system() {
  need_node examples/markdown
  need_debian go:golang-go
  need_promtool
  need_node examples/opentelemetry
  "$venv/bin/pytest" -q tests/system
}

suite_compatibility() { "$venv/bin/pytest" -q tests/compatibility; }

suite_abi() {
  need_debian abidiff:abigail-tools
  tests/abi/check.sh "$runtime"
}

suite_model() {
  need_debian spin:spin
  tests/model/check.sh
}

suite_stress() {
  "$release/tests/stress_run" --tasks 100000 --kills 100
  "$venv/bin/python" tests/stress/bindings/main.py --tasks 50000 --kills 60
  "$venv/bin/pytest" -q tests/stress/test_planted_faults.py
}

suite_sanitizers() {
  for sanitizer in address thread; do
    build_sanitized "$sanitizer"
    run_sanitized "$build/$sanitizer/tests/core_tests" --gtest_brief=1
    run_sanitized "$build/$sanitizer/tests/capi_tests"
    run_sanitized "$build/$sanitizer/tests/stress_run" --tasks 10000 --kills 30
  done
}

suite_fuzz() { ./dev fuzz 10; }

suite_packages() { "$venv/bin/pytest" -q tests/packages; }

run_suites() {
  for suite in "$@"; do
    say "test: $suite, after $SECONDS s"
    (
      see_built_tree
      PATH=$venv/bin:$PATH
      XDG_RUNTIME_DIR=$(mktemp -d)
      export XDG_RUNTIME_DIR
      trap 'rm -rf "$XDG_RUNTIME_DIR"' EXIT
      "suite_$suite"
    )
  done
}

need_to_test
build_release -DPOLYPOOL_TESTS=ON
if (($# == 0)); then
  run_suites "${suites[@]}"
elif [[ $1 == all ]]; then
  build_ahead
  run_suites "${suites[@]}" portable
  wait "$ahead" || true
  trap - EXIT
  run_suites "${cross_suites[@]}"
else
  run_suites "$@"
fi
