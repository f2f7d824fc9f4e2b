# shellcheck shell=bash disable=SC2154
# ./dev stress [--seed N] [--tasks N] [--kills N] [--threads N]

need_to_test
build_release -DPOLYPOOL_TESTS=ON
"$release/tests/stress_run" "$@"
