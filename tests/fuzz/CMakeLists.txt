# Without libFuzzer the targets cannot link, and exist only for the linter.
foreach(name IN ITEMS frames options server values)
  if(CMAKE_CXX_FLAGS MATCHES fuzzer)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${name}.cpp)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE polypool_core)
  target_compile_definitions(fuzz_${name} PRIVATE PROBE_RUNNER="$<TARGET_FILE:probe_runner>"
    PROBE_SCRIPT="${PROJECT_SOURCE_DIR}/tests/capi/scripts/tasks.probe")
  add_dependencies(fuzz_${name} probe_runner)
endforeach()

# The core looks for its runners beside the file that it is linked into.
file(CREATE_LINK ${RUNTIME}/lib/polypool ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/polypool SYMBOLIC)
