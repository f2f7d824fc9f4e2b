# shellcheck shell=bash disable=SC2154
# ./dev test [SUITE...], where a suite is one of those in `suites`.

suites=(core capi node python lua system)

# Each runs in a subshell that sees the built tree, and has shared pools of its own.
suite_core() { "$release/tests/core_tests" --gtest_brief=1; }

suite_capi() { "$release/tests/capi_tests"; }

suite_node() {
  node --test --test-reporter=spec --test-concurrency=1 tests/node/*.test.js
  POLYPOOL_FFI=ffi-napi node --test --test-reporter=dot --test-concurrency=1 tests/node/*.test.js
}

suite_python() { "$venv/bin/pytest" -q tests/python; }

suite_lua() { lua5.4 "$(command -v busted)" tests/lua; }

# What spans hosts: values, the command, shared pools, installation and the examples.
suite_system() { "$venv/bin/pytest" -q tests/system; }

need_to_test
build_release -DPOLYPOOL_TESTS=ON
(($# > 0)) || set -- "${suites[@]}"
for suite in "$@"; do
  say "test: $suite"
  (
    see_built_tree
    PATH=$venv/bin:$PATH
    XDG_RUNTIME_DIR=$(mktemp -d)
    export XDG_RUNTIME_DIR
    trap 'rm -rf "$XDG_RUNTIME_DIR"' EXIT
    "suite_$suite"
  )
done
