# shellcheck shell=bash disable=SC2154
# ./dev package: builds this system's packages into dist/, from a copy of the source that holds no
# build output. ./dev package TARGET... builds those of the targets in tools/cross.sh, or of `all`.

if (($# > 0)); then
  # shellcheck source=tools/cross-packages.sh
  source tools/cross-packages.sh
  [[ $1 != all ]] || set -- "${cross_targets[@]}"
  for target in "$@"; do
    say "package: $target"
    cross_package "$target"
  done
  ls dist/{wheels,npm}/*
  exit
fi

dist=$root/dist
work=$build/package
source=$work/source

copy_source() {
  mkdir -p "$source"
  git ls-files -z --cached --others --exclude-standard |
    tar --null --ignore-failed-read -T - -c | tar -x -C "$source"
}

# The newest glibc that any binary in a folder asks for.
glibc_floor() {
  find "$1" -type f \( -name '*.so*' -o -name '*.node' -o -name polypool \) -exec objdump -T {} + |
    grep -oP 'GLIBC_\K[0-9.]+' | sort -V | tail -n 1
}

# The .deb depends on Debian's libuv. Every other binary package carries its own.
package_system() {
  sh tools/build-from-source.sh js -DPOLYPOOL_REQUIRE='js;python;lua' -DPOLYPOOL_BUNDLE_LIBUV=OFF
  cpack --config build/for-js/CPackConfig.cmake -G DEB -B "$work/cpack"
  cmake -DPOLYPOOL_BUNDLE_LIBUV=ON build/for-js
  cpack --config build/for-js/CPackConfig.cmake -G TGZ -B "$work/cpack"
  mv "$work"/cpack/polypool*.{deb,tar.gz} "$dist"
}

package_python() {
  "$venv/bin/python" -m build --sdist --wheel --outdir "$work/python" \
    -C cmake.define.POLYPOOL_REQUIRE='js;python;lua'
  auditwheel repair --wheel-dir "$dist" "$work"/python/*.whl
  mv "$work"/python/*.tar.gz "$dist"
}

package_lua() {
  local rockspec=polypool-$version-1.rockspec
  sed "s/\"dev-1\"/\"$version-1\"/" polypool-dev-1.rockspec >"$rockspec"
  local luarocks=(luarocks --lua-version 5.4 --tree "$work/rocks")
  # Not make --pack-binary-rock, which packs another folder than the one it has us install into.
  POLYPOOL_BUNDLE_LIBUV=ON "${luarocks[@]}" make "$rockspec"
  "${luarocks[@]}" pack polypool
  mv polypool-*.rock "$dist"
}

# Last, as it rewrites package.json.
package_node() {
  cmake --install build/for-js --component runtime --strip --prefix runtime
  npm pkg delete scripts devDependencies
  npm pkg set 'os[0]=linux' "cpu[0]=$(node -p process.arch)" 'libc[0]=glibc' "engines.glibc=>=$(glibc_floor runtime)"
  npm pack --loglevel=error --pack-destination "$dist"
}

need_to_package
version=$(node -p 'require("./package.json").version')
rm -rf "$dist"/polypool* "$work"
mkdir -p "$dist"
copy_source
cd "$source" || exit
# Each package manager runs a build of its own. With ccache, only the first one compiles.
export PATH=$venv/bin:$PATH CXX=${CXX:-c++} CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$root
for kind in system python lua node; do
  say "package: $kind"
  "package_$kind" >&2
done
ls "$dist"
