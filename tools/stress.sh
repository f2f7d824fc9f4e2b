# shellcheck shell=bash disable=SC2154
# ./dev stress [--seed N] [--tasks N] [--kills N] [--threads N]: through the C ABI
# ./dev stress bindings [--seed N] [--tasks N] [--kills N] [--only POOL]: from Node, Python and Lua

need_to_test
build_release -DPOLYPOOL_TESTS=ON
if [[ ${1:-} == bindings ]]; then
  see_built_tree
  PATH=$venv/bin:$PATH exec python tests/stress/bindings/main.py "${@:2}"
fi
"$release/tests/stress_run" "$@"
