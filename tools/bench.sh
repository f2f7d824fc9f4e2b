# shellcheck shell=bash disable=SC2154
# ./dev bench [--rounds N] [--against COMMIT] [--only CONTENDER]... [--write] [GROUP...]

need_to_test
need_python bench
need_node tests/bench
build_release -DPOLYPOOL_TESTS=ON
XDG_RUNTIME_DIR=$(mktemp -d)
export XDG_RUNTIME_DIR
trap 'rm -rf "$XDG_RUNTIME_DIR"' EXIT
see_built_tree
# Each of these slows the start of every Node process, whichever contender starts it.
unset NODE_OPTIONS NODE_EXTRA_CA_CERTS
PATH=$venv/bin:$PATH "$venv/bin/python" tests/bench/main.py "$@"
