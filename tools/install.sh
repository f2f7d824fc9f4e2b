# shellcheck shell=bash disable=SC2154
# What each command of ./dev needs, installed only where it is missing.

# Only programs can be looked for here. CMake names any library that it misses.
require_without_apt() {
  local missing=() entry
  for entry in "$@"; do
    if [[ $entry == *:* ]] && ! command -v "${entry%:*}" >/dev/null; then missing+=("${entry%:*}"); fi
  done
  ((${#missing[@]} > 0)) || return 0
  say "there is no apt here, so install these yourself: ${missing[*]}"
  sed -n '/^| System | Tools/,/^$/p' "$root/docs/installing.md" >&2
  exit 1
}

# Each argument is PACKAGE, or COMMAND:PACKAGE where any program of that name will do.
need_debian() {
  local missing=() entry
  command -v apt-get >/dev/null || { require_without_apt "$@"; return; }
  for entry in "$@"; do
    if [[ $entry == *:* ]] && command -v "${entry%:*}" >/dev/null; then continue; fi
    if [[ $(dpkg-query -W -f='${db:Status-Status}' "${entry#*:}" 2>/dev/null) == installed ]]; then continue; fi
    missing+=("${entry#*:}")
  done
  ((${#missing[@]} > 0)) || return 0
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  say "installing ${missing[*]}"
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Runs the command that follows if `file` has changed since it last succeeded.
when_changed() {
  local file=$1 stamp=$build/stamps/${1//\//-}
  shift
  cmp -s "$root/$file" "$stamp" && return 0
  say "installing $file"
  "$@"
  mkdir -p "$build/stamps"
  cp "$root/$file" "$stamp"
}

need_python() {
  need_debian python3:python3
  if [[ ! -x $venv/bin/pip ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || need_debian python3-venv
    rm -f "$build"/stamps/tools-requirements-*
    python3 -m venv "$venv"
  fi
  local file=tools/requirements/$1.txt
  when_changed "$file" "$venv/bin/pip" install -q --disable-pip-version-check -r "$root/$file"
}

# Without install scripts: ffi-napi no longer compiles, and the rest come prebuilt.
need_node() {
  need_debian node:nodejs npm:npm
  local lock=${1:+$1/}package-lock.json
  [[ -d $root/$1/node_modules ]] || rm -f "$build/stamps/${lock//\//-}"
  when_changed "$lock" npm ci --prefix "$root/$1" --ignore-scripts --no-audit --no-fund --loglevel=error
}

# need_conda PREFIX ARGUMENT...
need_conda() {
  command -v micromamba >/dev/null || { say "install micromamba, which fetches ${1##*/} from conda-forge"; exit 1; }
  micromamba create -q -y --root-prefix "$build/mamba" --override-channels -c conda-forge --prefix "$@"
  rm -rf "$build/mamba"
}

need_to_build() {
  need_debian c++:g++ cmake:cmake ninja:ninja-build pkg-config:pkg-config libuv1-dev \
    libmsgpack-cxx-dev libboost-dev nlohmann-json3-dev libcli11-dev lua5.4 liblua5.4-dev
  need_python build
  "$venv/bin/python" -c 'import os, sysconfig; exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' ||
    need_debian python3-dev
  need_node ""
}

need_to_package() {
  need_every_lua
  need_to_build
  need_debian ccache:ccache dpkg-shlibdeps:dpkg-dev file:file git:git luarocks:luarocks zip:zip
  python3 -c 'import ensurepip' 2>/dev/null || need_debian python3-venv
  need_python package
}

# Before the build, which makes a module for each Lua whose headers it finds.
need_every_lua() { need_debian liblua5.1-0-dev liblua5.2-dev liblua5.3-dev; }

need_to_test() {
  need_every_lua
  need_debian luajit lua5.1 lua5.2 lua5.3 nvim:neovim
  need_to_build
  need_debian libgtest-dev libcmocka-dev libpython3-dev lua-busted lua-luv redis-server:redis-server
  need_python test
}

# Installing Debian's package would start a server, so only the one program is taken out of it.
need_promtool() {
  if [[ -x $venv/bin/promtool ]] || command -v promtool >/dev/null; then return 0; fi
  say "installing promtool"
  local folder=$build/promtool
  mkdir -p "$folder"
  if ((EUID == 0)); then apt-get -qq update; else sudo apt-get -qq update; fi
  (cd "$folder" && apt-get -qq download prometheus)
  dpkg-deb --extract "$folder"/prometheus_*.deb "$folder"
  mv "$folder/usr/bin/promtool" "$venv/bin"
  rm -r "$folder"
}
