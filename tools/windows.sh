# shellcheck shell=bash disable=SC2154
# The suite `windows`: the MinGW build and its packages, under Wine.

# As see_built_tree, for Wine's programs.
see_windows_tree() {
  local home=$build/cross/windows-x64 entry
  see_wine
  export NODE_OPTIONS="--require \"Z:$root/tools/wine-tree.cjs\""
  unset LUA_PATH LUA_CPATH
  WINEPATH+=";$(windows_path "$home/runtime/bin");$(windows_path "$home/runtime/lib");$(windows_path "$home/prefix/bin")"
  PYTHONPATH=$(windows_path "$home/runtime/lib/polypool/python")
  NODE_PATH=$(windows_path "$home/forwarders")
  export PYTHONPATH NODE_PATH
  # Wine hides where a link leads, and the package finds its tree by that.
  mkdir -p "$home/forwarders/polypool"
  for entry in index paths threadpool; do
    echo "module.exports = require('../../runtime/lib/polypool/node/$entry');" >"$home/forwarders/polypool/$entry.js"
  done
}

# By this machine's npm, as Wine's cannot reach a registry for koffi.
install_npm_packages_for_windows() {
  local project=$cross/windows-x64/installed
  rm -rf "$project"
  npm install --prefix "$project" --save-optional --os win32 --cpu x64 --ignore-scripts --no-audit --no-fund \
    --loglevel=error "$root"/dist/npm/*.tgz
  INSTALLED=$(windows_path "$project")
  export INSTALLED
}

suite_windows() (
  cross_package windows-x64
  check_packages_for windows-x64
  install_npm_packages_for_windows
  trap stop_wine EXIT
  start_wine
  see_windows_tree
  run_in_wine "$build/cross/windows-x64/tests/core_tests.exe" --gtest_brief=1
  run_in_wine "$build/cross/windows-x64/tests/capi_tests.exe"
  run_in_wine python -m pytest -q tests/windows
)
