# shellcheck shell=bash disable=SC2154
# ./dev lint [--fix] [TOOL...], where a tool is one of those in `linters`.

linters=(cpp javascript python lua shell workflows tidy)
fix=
[[ ${1:-} == --fix ]] && fix=1 && shift

# Runs the command after `--` on the repository's files that match the patterns before it.
on_files() {
  local patterns=()
  while [[ $1 != -- ]]; do patterns+=("$1") && shift; done
  git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}" | xargs -0 "${@:2}"
}

lint_cpp() {
  local mode=(--dry-run --Werror)
  [[ $fix ]] && mode=(-i)
  on_files '*.c' '*.cpp' '*.h' '*.hpp' -- "$venv/bin/clang-format" "${mode[@]}"
}

# It reads what this system compiles, in the same pieces, but for SWIG's output. The other
# back ends get their compilers' warnings.
lint_tidy() {
  build_release -DPOLYPOOL_TESTS=ON
  need_debian jq:jq
  jq --arg release "$release/" -j '[.[].file | select(contains("/Unity/") or (startswith($release) | not))] | unique[] + "\u0000"' \
    "$release/compile_commands.json" |
    xargs -0 -n 1 -P "$(nproc)" "$venv/bin/clang-tidy" --quiet -p "$release" --extra-arg=-Wno-error --extra-arg=-fno-caret-diagnostics
}

lint_javascript() {
  local mode=(--check)
  [[ $fix ]] && mode=(--write)
  on_files '*.js' '*.cjs' '*.mjs' '*.ts' -- node_modules/.bin/prettier --log-level warn "${mode[@]}"
  node_modules/.bin/eslint ${fix:+--fix} .
  need_node examples/markdown
  need_node examples/opentelemetry
  node_modules/.bin/tsc -p .
}

lint_python() {
  if [[ $fix ]]; then "$venv/bin/ruff" format -q; else "$venv/bin/ruff" format -q --check; fi
  "$venv/bin/ruff" check -q ${fix:+--fix}
  "$venv/bin/mypy" --no-error-summary bindings/python
  # One at a time, as examples share file names.
  on_files 'examples/*.py' 'tools/*.py' -- -r -n 1 "$venv/bin/mypy" --no-error-summary
}

lint_lua() { on_files '*.lua' '*.rockspec' -- luacheck -q; }

lint_shell() { on_files dev .ci/run '*.sh' -- shellcheck -x; }

lint_workflows() {
  [[ -x $build/actionlint/bin/actionlint ]] || need_conda "$build/actionlint" actionlint=1.7.12
  "$build/actionlint/bin/actionlint" .github/workflows/*.yml
}

need_to_test
need_debian git:git luacheck:lua-check shellcheck:shellcheck
need_python lint
(($# > 0)) || set -- "${linters[@]}"
for linter in "$@"; do
  say "lint: $linter"
  "lint_$linter"
done
