cmake_minimum_required(VERSION 3.22)

# The one version number, which every package reads.
file(READ package.json package_json)
string(JSON version GET "${package_json}" version)
project(polypool VERSION ${version} LANGUAGES C CXX)

option(POLYPOOL_BINDINGS "Build the Node, Python and Lua bindings whose tools are present" ON)
option(POLYPOOL_TESTS "Build the C and C++ tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Most of a file's time goes on its headers, so a target's files are compiled together. No two of
# them may share a private name.
option(CMAKE_UNITY_BUILD "Compile several files as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0 CACHE STRING "How many files are compiled as one; 0 is a whole target")
add_compile_options(-Wall -Wextra)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
  # At -O3, GCC 12 wrongly finds an overlap in "text" + std::string.
  add_compile_options($<$<CONFIG:Release>:-Wno-restrict>)
endif()

include(cmake/platform.cmake)
include(cmake/dependencies.cmake)
include(cmake/languages.cmake)
include(cmake/runtime.cmake)

add_subdirectory(core)
add_subdirectory(capi)
add_subdirectory(bindings)
include(cmake/packages.cmake)
if(POLYPOOL_TESTS)
  add_subdirectory(tests)
  # tests/packages builds this against an install. Here it gets the warnings and clang-tidy.
  add_library(package_host OBJECT tests/packages/programs/host.c tests/packages/programs/double.c)
  target_link_libraries(package_host PRIVATE polypool)
endif()
