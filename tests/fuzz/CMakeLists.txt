# Without libFuzzer the targets cannot link, and exist only for the linter.
foreach(name IN ITEMS frames lua options python server values)
  if(CMAKE_CXX_FLAGS MATCHES fuzzer)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${name}.cpp)
  endif()
endforeach()

foreach(name IN ITEMS frames options server values)
  target_link_libraries(fuzz_${name} PRIVATE polypool_core)
  target_compile_definitions(fuzz_${name} PRIVATE PROBE_RUNNER="$<TARGET_FILE:probe_runner>"
    PROBE_SCRIPT="${PROJECT_SOURCE_DIR}/tests/capi/scripts/tasks.probe")
  add_dependencies(fuzz_${name} probe_runner)
endforeach()

# A binding's converters, in an interpreter that the target embeds.
function(embed name package)
  pkg_check_modules(${name} REQUIRED IMPORTED_TARGET ${package})
  set(bindings ${PROJECT_SOURCE_DIR}/bindings)
  list(TRANSFORM ARGN PREPEND ${bindings}/${name}/)
  target_include_directories(fuzz_${name} PRIVATE ${bindings}/${name} ${bindings}/swig)
  target_link_libraries(fuzz_${name} PRIVATE polypool PkgConfig::${name})
  if(CMAKE_CXX_FLAGS MATCHES fuzzer)
    target_sources(fuzz_${name} PRIVATE ${ARGN})
  endif()
endfunction()

find_package(PkgConfig REQUIRED)
embed(lua lua5.4 values.cpp native/packer.cpp native/shares.cpp native/unpacker.cpp)
embed(python python3-embed memory.cpp plain.cpp values.cpp)

# The core looks for its runners beside the file that it is linked into.
file(CREATE_LINK ${RUNTIME}/lib/polypool ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/polypool SYMBOLIC)
