#!/bin/sh
# usage: build-from-source.sh LANGUAGE [CMAKE_OPTION...]
# The build that npm and LuaRocks run. It leaves its result in build/for-LANGUAGE.
set -eu

language=$1
shift

missing=
command -v cmake >/dev/null || missing="$missing cmake"
command -v "${CXX:-c++}" >/dev/null || missing="$missing g++"
if command -v ninja >/dev/null; then
  export CMAKE_GENERATOR=Ninja
else
  command -v make >/dev/null || missing="$missing make"
fi
if [ -n "$missing" ]; then
  echo "polypool builds from source here, and needs these tools:$missing" >&2
  exit 1
fi

# npm prints this only after a failure, and keeps stdout for its own answer.
cmake -S . -B "build/for-$language" -DPOLYPOOL_REQUIRE="$language" "$@" >&2
cmake --build "build/for-$language" -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}" >&2
