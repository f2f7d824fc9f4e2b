# shellcheck shell=bash disable=SC2154
# Builds with sanitizers, in build/address and build/thread. The first is also the fuzzers' build.

# The vptr check opens a pipe, so it cannot run in the tests that use up all descriptors.
declare -A sanitizer_flags=(
  [address]="-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr -fno-sanitize-recover=all"
  [thread]="-fsanitize=thread"
)

# Clang 16 is the first that compiles libstdc++'s ranges. C programs link as C++, since the
# program brings the sanitizer's runtime for the library too.
build_sanitized() {
  local flags="-O1 -gline-tables-only -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS ${sanitizer_flags[$1]}"
  need_debian clang-16 libclang-rt-16-dev llvm-16
  compile "$1" -DCMAKE_BUILD_TYPE=Sanitized -DPOLYPOOL_BINDINGS=OFF -DPOLYPOOL_TESTS=ON \
    -DCMAKE_C_COMPILER=clang-16 -DCMAKE_CXX_COMPILER=clang++-16 -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags" \
    -DCMAKE_EXE_LINKER_FLAGS=--driver-mode=g++
  # An interpreter cannot load a sanitized library, so its workers use the release build.
  ln -sf "$runtime"/lib/polypool/{lua,node,python} "$build/$1/runtime/lib/polypool/"
}

# Runs a sanitized program. It fails on a report from any process, even a worker or a server.
run_sanitized() {
  local reports status=0
  reports=$(mktemp -d)
  local options=log_path=$reports/report:external_symbolizer_path=/usr/bin/llvm-symbolizer-16
  env -u LD_LIBRARY_PATH ASAN_OPTIONS="$options:handle_segv=2" UBSAN_OPTIONS="$options:print_stacktrace=1" \
    TSAN_OPTIONS="$options:die_after_fork=0:atexit_sleep_ms=0" "$@" || status=$?
  if [[ $(ls "$reports") ]]; then
    cat "$reports"/* >&2
    status=1
  fi
  rm -rf "$reports"
  return "$status"
}
