# shellcheck shell=bash disable=SC2154,SC2034
# Builds for other systems, on Debian. One build serves a target's suite and its packages:
#
#   build/cross/TARGET/runtime   the tree that is installed
#   build/cross/TARGET/tests     the core and C suites
#   build/cross/TARGET/prefix    what they link to, and a Lua in bin/

# shellcheck source=tools/wine.sh
source "$root/tools/wine.sh"

cross=$build/cross

cross_targets=(linux-x64 linux-arm64 musl-x64 macos-arm64 macos-x64 windows-x64)

# Sets what tells one target from another. `tested` is whether its own C and C++ tests are built.
describe_target() {
  case $1 in
    linux-x64) zig_target=x86_64-linux-gnu.2.28 wheel_tag=manylinux_2_28_x86_64 npm_os=linux npm_libc=glibc tested=OFF ;;
    linux-arm64) zig_target=aarch64-linux-gnu.2.28 wheel_tag=manylinux_2_28_aarch64 npm_os=linux npm_libc=glibc tested=ON ;;
    musl-x64) zig_target=x86_64-linux-musl wheel_tag=musllinux_1_2_x86_64 npm_os=linux npm_libc=musl tested=ON ;;
    macos-arm64) zig_target=aarch64-macos.12.0 wheel_tag=macosx_12_0_arm64 npm_os=darwin npm_libc='' tested=OFF ;;
    macos-x64) zig_target=x86_64-macos.12.0 wheel_tag=macosx_12_0_x86_64 npm_os=darwin npm_libc='' tested=OFF ;;
    windows-x64) zig_target='' wheel_tag=win_amd64 npm_os=win32 npm_libc='' tested=ON ;;
    *)
      say "no target is named $1; there are: ${cross_targets[*]}"
      exit 2
      ;;
  esac
  npm_cpu=${1#*-}
}

# With a list of sources of its own, so that the system's stays as it is.
fetch_debian_sources() {
  local folder=$cross/sources package
  [[ ! -d $folder ]] || return 0
  say "fetching the sources of libuv, Lua, GoogleTest and cmocka"
  need_debian dpkg-source:dpkg-dev
  local work=$folder.partial
  rm -rf "$work"
  mkdir -p "$work"/apt/{lists/partial,parts}
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' 'Identifier: Packages' |
    uniq >"$work/apt/sources.list"
  local apt=(apt-get -qq -o Dir::Etc::SourceList="$work/apt/sources.list" -o Dir::Etc::SourceParts="$work/apt/parts"
    -o Dir::State::Lists="$work/apt/lists" -o Dir::Cache="$work/apt" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  for package in libuv1 lua5.4 googletest cmocka; do
    (cd "$work/apt" && "${apt[@]}" source --download-only "$package")
    # APT has checked it.
    dpkg-source -q --no-copy --no-check --extract "$work/apt/${package}_"*.dsc "$work/$package" >/dev/null
  done
  rm -r "$work/apt"
  mv "$work" "$folder"
}

# The headers that are the same for every system, without the rest of /usr/include.
link_portable_headers() {
  local include=$1/include
  mkdir -p "$include"
  ln -sft "$include" /usr/include/{boost,CLI,msgpack,msgpack.hpp,nlohmann,lua5.4}
  ln -sft "$include" /usr/include/"$(cc -print-multiarch)"/lua5.*-deb-multiarch.h
}

build_dependencies() {
  local target=$1 prefix=$cross/$1/prefix
  shift
  compile_from "$root/tools/cross" "cross/$target/dependencies" -DSOURCES="$cross/sources" -DFOR_TESTS="$tested" \
    -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib "$@"
  cmake --install "$cross/$target/dependencies" >/dev/null
}

# Each of these two adds to `toolchain`, which is for the dependencies too, and to `options`.
use_mingw() {
  need_debian g++-mingw-w64-x86-64-posix
  need_windows_programs
  toolchain+=(--toolchain "$root/tools/cross/mingw.cmake")
  options+=(-DPOLYPOOL_PYTHON_HEADERS="$windows_programs/include" -DPOLYPOOL_PYTHON_LIBRARY="$windows_programs/libs/python3.lib")
}

use_zig() {
  local include=$1/include zig python
  need_python cross
  need_every_lua
  need_debian libpython3-dev
  zig=$("$venv/bin/python" -c 'import ziglang; print(*ziglang.__path__)')/zig
  toolchain+=(--toolchain "$root/tools/cross/zig.cmake" -DZIG="$zig" -DZIG_TARGET="$zig_target")
  ln -sft "$include" /usr/include/lua5.[123]
  # Python's stable ABI is the same on every 64-bit Unix, so Debian's headers serve.
  python=$(basename /usr/include/"$(cc -print-multiarch)"/python3.*)
  mkdir -p "$include/python"
  ln -sft "$include/python" /usr/include/"$python"/*
  ln -sft "$include/python" /usr/include/"$(cc -print-multiarch)/$python"/pyconfig.h
  options+=(-DPOLYPOOL_PYTHON_HEADERS="$include/python")
}

# cross_build TARGET [CMAKE_OPTION...]
cross_build() {
  local target=$1 zig_target wheel_tag npm_os npm_cpu npm_libc tested
  shift
  describe_target "$target"
  local home=$cross/$target
  local toolchain=(-DCMAKE_BUILD_TYPE=Release -DCMAKE_{C,CXX}_FLAGS_RELEASE='-O2 -DNDEBUG' -DCMAKE_FIND_ROOT_PATH="$home/prefix")
  local options=(-DPOLYPOOL_TESTS="$tested" -DPOLYPOOL_REQUIRE='js;python;lua' -DPOLYPOOL_PACKAGE=wheel)
  need_to_build
  fetch_debian_sources
  link_portable_headers "$home/prefix"
  if [[ $zig_target ]]; then use_zig "$home/prefix"; else use_mingw; fi
  build_dependencies "$target" "${toolchain[@]}"
  compile "cross/$target" "${toolchain[@]}" "${options[@]}" "$@"
}
