# shellcheck shell=bash disable=SC2154
# Builds for other systems, on Debian. One build serves a target's suite and its packages:
#
#   build/cross/TARGET/runtime   the tree that is installed
#   build/cross/TARGET/tests     the core and C suites
#   build/cross/TARGET/prefix    what they link to, and a Lua in bin/

# shellcheck source=tools/wine.sh
source "$root/tools/wine.sh"

cross=$build/cross

# Sets what tells one target from another. `tested` is whether its programs can run here.
describe_target() {
  case $1 in
    windows-x64) npm_os=win32 tested=ON ;;
    *)
      say "no such target: $1"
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
    dpkg-source -q --no-copy --extract "$work/apt/${package}_"*.dsc "$work/$package" >/dev/null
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
  link_portable_headers "$prefix"
  compile_from "$root/tools/cross" "cross/$target/dependencies" -DSOURCES="$cross/sources" -DFOR_TESTS="$tested" \
    -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib "$@"
  cmake --install "$cross/$target/dependencies" >/dev/null
}

install_koffi() {
  npm ci --prefix "$1" --os "$npm_os" --cpu "$npm_cpu" --omit dev --ignore-scripts --no-audit --no-fund --loglevel=error
}

# cross_build TARGET [CMAKE_OPTION...]
cross_build() {
  local target=$1 npm_os npm_cpu tested
  shift
  describe_target "$target"
  local home=$cross/$target
  local options=(-DCMAKE_BUILD_TYPE=Release -DCMAKE_{C,CXX}_FLAGS_RELEASE='-O2 -DNDEBUG' -DCMAKE_FIND_ROOT_PATH="$home/prefix")
  need_to_build
  fetch_debian_sources
  need_debian g++-mingw-w64-x86-64-posix
  need_windows_programs
  options+=(--toolchain "$root/tools/cross/mingw.cmake")
  build_dependencies "$target" "${options[@]}"

  mkdir -p "$home/npm"
  cp "$root/package.json" "$root/package-lock.json" "$home/npm"
  [[ -d $home/npm/node_modules ]] || rm -f "$build/stamps/build-cross-$target-npm-package-lock.json"
  when_changed "build/cross/$target/npm/package-lock.json" install_koffi "$home/npm"

  compile "cross/$target" "${options[@]}" -DCMAKE_UNITY_BUILD=ON -DPOLYPOOL_TESTS="$tested" \
    -DPOLYPOOL_REQUIRE='js;python;lua' -DNODE_MODULES="$home/npm/node_modules" \
    -DPOLYPOOL_PYTHON_HEADERS="$windows_programs/include" -DPOLYPOOL_PYTHON_LIBRARY="$windows_programs/libs/python3.lib" "$@"
}
