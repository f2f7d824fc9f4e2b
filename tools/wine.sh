# shellcheck shell=bash disable=SC2154
# Windows builds of Node and Python, and Wine to run them.

wine_home=$build/wine
# node.exe and python.exe, with Python's include/ and libs/python3.lib.
windows_programs=$wine_home/programs

install_windows_programs() {
  rm -rf "$windows_programs" "$build/stamps/tools-requirements-windows.txt"
  need_conda "$windows_programs" --platform win-64 --no-pyc --file "$root/tools/requirements/windows-programs.txt"
  # This is pip and its like, laid out for Linux. To Windows its name is that of Lib.
  rm -rf "${windows_programs:?}/lib"
}

install_windows_packages() {
  "$venv/bin/pip" install -q --disable-pip-version-check --upgrade --no-compile --only-binary :all: \
    --platform win_amd64 --python-version 3.11 --target "$windows_programs/Lib/site-packages" \
    -r "$root/tools/requirements/windows.txt"
}

need_windows_programs() {
  need_python build
  [[ -d $windows_programs ]] || rm -f "$build/stamps/tools-requirements-windows-programs.txt"
  when_changed tools/requirements/windows-programs.txt install_windows_programs
  when_changed tools/requirements/windows.txt install_windows_packages
}

# Exports what `wine` needs.
see_wine() {
  export WINEPREFIX=$wine_home/prefix WINEDEBUG=-all LC_ALL=C.UTF-8
  # No .NET, browser, menu entries or crash dialog. Microsoft's own C runtime, which numpy needs.
  export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;ucrtbase=n,b'
  WINEPATH="$(windows_path "$windows_programs");$(windows_path "$windows_programs/Library/bin")"
  export WINEPATH
  unset DISPLAY WAYLAND_DISPLAY
}

# Starts a server that stays until stop_wine.
start_wine() {
  need_debian wine wine64
  see_wine
  stop_wine
  mkdir -p "$WINEPREFIX"
  wineserver --persistent
  # The services that this starts would otherwise hold the first program's output open.
  wine wineboot </dev/null >/dev/null 2>&1
  wine winecfg -v win10
}

# Ends every program in this checkout's prefix, and no other.
stop_wine() { WINEPREFIX=$wine_home/prefix wineserver --kill || true; }

# As Wine's programs name an absolute path.
windows_path() { printf 'Z:%s' "${1//\//\\}"; }

# Runs a Windows program without input, and shows all that it prints on stdout.
run_in_wine() {
  local output status=0
  output=$(mktemp)
  wine python -IS "$root/tools/wine_streams.py" "$output" "$@" </dev/null &> >(cat) &
  tail -n +1 -s 0.1 -f --pid $! "$output"
  wait $! || status=$?
  rm "$output"
  return "$status"
}
