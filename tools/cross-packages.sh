# shellcheck shell=bash disable=SC2154
# Packages for each target of tools/cross.sh: a wheel in dist/wheels, and its part of the npm
# packages in dist/npm.

# shellcheck source=tools/cross.sh
source "$root/tools/cross.sh"

# All of a wheel but its files, as pyproject.toml has it.
unpack_empty_wheel() {
  local folder=$cross/empty-wheel
  if [[ $folder -ot $root/pyproject.toml || $folder -ot $root/package.json || $folder -ot $root/README.md ]]; then
    rm -rf "$folder"
    "$venv/bin/python" -m build --wheel --outdir "$folder" -C wheel.cmake=false -C wheel.platlib=true "$root" &>"$folder.log" ||
      { cat "$folder.log" >&2 && exit 1; }
  fi
  "$venv/bin/python" -m zipfile --extract "$folder"/*.whl "$1"
}

pack_wheel() {
  local stage=$1
  unpack_empty_wheel "$stage"
  sed -i "s/^Tag: .*/Tag: cp311-abi3-$wheel_tag/" "$stage"/*.dist-info/WHEEL
  "$venv/bin/wheel" pack --dest-dir "$root/dist/wheels" "$stage" >/dev/null
}

pack_for_npm() { (cd "$1" && npm pack --loglevel=error --pack-destination "$root/dist/npm" >/dev/null); }

# It holds only the tree. npm leaves it out where `os`, `cpu` or `libc` differs.
pack_npm_runtime() (
  local target=$1 tree=$2 folder=$cross/$1/stage/npm
  mkdir -p "$folder"
  cp -r "$tree" "$folder/runtime"
  cd "$folder" || exit
  jq --arg target "$target" --arg os "$npm_os" --arg cpu "$npm_cpu" --arg libc "$npm_libc" \
    '{name: "\(.name)-\($target)", version, description, license, os: [$os], cpu: [$cpu]}
     + if $libc == "" then {} else {libc: [$libc]} end' "$root/package.json" >package.json
  pack_for_npm .
)

# The package that programs import. It names no runtime, or npm would ask a registry for that name.
pack_npm_front() {
  local folder=$cross/npm-front
  rm -rf "$folder"
  mkdir -p "$folder/bindings"
  cp -r "$root/bindings/node" "$folder/bindings"
  cp "$root"/{README.md,LICENSE} "$folder"
  jq 'del(.scripts, .devDependencies) | .bin.polypool = "bindings/node/command.js"' \
    "$root/package.json" >"$folder/package.json"
  pack_for_npm "$folder"
}

# cross_package TARGET [CMAKE_OPTION...]
cross_package() {
  local target=$1 zig_target wheel_tag npm_os npm_cpu npm_libc tested
  cross_build "$@"
  describe_target "$target"
  need_debian jq:jq
  need_python package
  local stage=$cross/$target/stage
  rm -rf "$stage"
  mkdir -p "$root"/dist/{wheels,npm}
  cmake --install "$cross/$target" --component runtime --strip --prefix "$stage/wheel/polypool/_runtime" >/dev/null
  pack_npm_runtime "$target" "$stage/wheel/polypool/_runtime"
  pack_npm_front
  pack_wheel "$stage/wheel"
}
