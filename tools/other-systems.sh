# shellcheck shell=bash disable=SC2154,SC2034
# The suites for other systems, as far as this machine can stand in for them.

# shellcheck source=tools/cross-packages.sh
source tools/cross-packages.sh
# shellcheck source=tools/windows.sh
source tools/windows.sh

# A copy of the built tree, with the library that has macOS's back end.
suite_portable() {
  local home=$build/portable
  cmake --build "$release" --target polypool_plain | on_one_line >&2
  rm -rf "$home"
  mkdir -p "$home"
  cp -a "$release"/{runtime,node_path,python_path} "$home"
  cp "$release/capi/libpolypool_plain.so" "$home/runtime/lib/libpolypool.so.0"
  local runtime=$home/runtime
  release=$home see_built_tree
  [[ $(nm -D "$(polypool config --library)") != *memfd_create* ]]
  suite_capi
  node --test --test-reporter=dot --test-concurrency=1 tests/node/*.test.js
  suite_python
  lua5.4 "$(command -v busted)" tests/lua
  "$release/tests/stress_run" --tasks 30000 --kills 50
}

# for_suite COMMAND TARGET: calls cross_build or cross_package with the options of the target's suite.
for_suite() {
  case $2 in
    # Nothing here can run these, so they are not optimised, which takes half the time.
    macos-*) "$@" -DCMAKE_CXX_FLAGS_RELEASE='-O0 -DNDEBUG' ;;
    musl-x64) "$@" -DPOLYPOOL_TEST_LANGUAGES=lua ;;
    linux-arm64) "$@" -DPOLYPOOL_TEST_LANGUAGES=lua -DPOLYPOOL_TEST_PROGRAMS="$cross/$2/wrappers" ;;
    *) "$@" ;;
  esac
}

# Starts those builds on the CPU time that other suites leave idle. Each suite builds again, and so
# meets any error itself.
build_ahead() {
  # Here, as two processes cannot install at once.
  need_python cross
  need_debian g++-mingw-w64-x86-64-posix
  need_windows_programs
  fetch_debian_sources
  set -m
  (
    chrt --idle --pid 0 "$BASHPID"
    for target in windows-x64 macos-arm64 macos-x64 linux-arm64 musl-x64; do for_suite cross_build "$target"; done
  ) </dev/null &>"$build/ahead.log" &
  set +m
  ahead=$!
  trap 'kill -- "-$ahead" 2>/dev/null || true' EXIT
}

check_packages_for() { TARGET=$1 "$venv/bin/pytest" -q tests/targets; }

suite_macos() {
  for target in macos-arm64 macos-x64; do
    for_suite cross_package "$target"
    check_packages_for "$target"
    rm "$root"/dist/{wheels/*macosx*,npm/*macos*}
  done
}

# run_cross_tests TARGET [EMULATOR...]
run_cross_tests() {
  local home=$cross/$1
  shift
  unset NODE_OPTIONS LUA_PATH LUA_CPATH LD_LIBRARY_PATH
  "$@" "$home/tests/core_tests" --gtest_brief=1
  "$@" "$home/tests/capi_tests"
}

suite_musl() {
  need_debian musl
  for_suite cross_package musl-x64
  check_packages_for musl-x64
  PATH=$cross/musl-x64/prefix/bin:$PATH run_cross_tests musl-x64
}

# The kernel cannot start a foreign program, so a script takes its place, and starts qemu.
wrap_for_qemu() {
  local program=$1 wrapper=$2
  mkdir -p "$(dirname "$wrapper")"
  ln -sf "$program" "$wrapper.arm64"
  # shellcheck disable=SC2016
  printf '#!/bin/sh\nexec qemu-aarch64 -L /usr/aarch64-linux-gnu "$0.arm64" "$@"\n' >"$wrapper"
  chmod +x "$wrapper"
}

suite_arm64() {
  need_debian qemu-user libc6-arm64-cross
  local home=$cross/linux-arm64 program
  for_suite cross_package linux-arm64
  check_packages_for linux-arm64
  for program in "$home"/tests/{*_runner,quitter,unloading_host} "$home/prefix/bin/lua5.4"; do
    wrap_for_qemu "$program" "$home/wrappers/${program##*/}"
  done
  # The library starts the command that lies beside it, so the tests load a copy of the tree.
  rm -rf "$home/emulated"
  cp -a "$home/runtime" "$home/emulated"
  wrap_for_qemu "$home/runtime/bin/polypool" "$home/emulated/bin/polypool"
  PATH=$home/wrappers:$PATH run_cross_tests linux-arm64 \
    env LD_LIBRARY_PATH="$home/emulated/lib" qemu-aarch64 -L /usr/aarch64-linux-gnu
}

# The packages for x86-64 with an old glibc, which this machine can install.
suite_manylinux() {
  cross_package linux-x64
  check_packages_for linux-x64
}
