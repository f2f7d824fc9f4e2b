set(CMAKE_C_STANDARD 11)
set(CMAKE_UNITY_BUILD OFF)
string(TOLOWER ${CMAKE_SYSTEM_NAME} system)

set(POLYPOOL_TEST_LANGUAGES "js;py;lua" CACHE STRING "The extensions of the scripts that can run")
set(POLYPOOL_TEST_PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} CACHE PATH "Where an emulator's wrappers are")
# Wine has the files of this machine on a drive.
if(WIN32 AND CMAKE_CROSSCOMPILING)
  set(drive Z:)
endif()

add_compile_definitions(_GNU_SOURCE SCRIPTS="${drive}${CMAKE_CURRENT_SOURCE_DIR}/scripts/")
if(CMAKE_C_FLAGS MATCHES -fsanitize)
  add_compile_definitions(SANITIZED)
endif()
include_directories(. system ${PROJECT_SOURCE_DIR}/capi)

add_library(test_processes STATIC system/processes_${system}.c)
target_link_libraries(test_processes PUBLIC $<$<BOOL:${WIN32}>:ntdll>)

file(GLOB sources CONFIGURE_DEPENDS *.c ${system}/*.c)
if(CMAKE_CROSSCOMPILING)
  # One measures the heap as only glibc 2.33 can. The other needs seccomp, which qemu lacks.
  list(FILTER sources EXCLUDE REGEX "/(leaks|sandbox).c$")
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    # qemu ignores limits on memory, and cannot start a thread in the fork of a threaded process.
    list(FILTER sources EXCLUDE REGEX "/(exhaustion|forks).c$")
  endif()
endif()
find_library(CMOCKA_LIBRARY cmocka REQUIRED)
add_executable(capi_tests ${sources} system/harness_${system}.c)
target_link_libraries(capi_tests PRIVATE polypool test_processes ${CMOCKA_LIBRARY} Threads::Threads)
list(JOIN POLYPOOL_TEST_LANGUAGES [[","]] languages)
target_compile_definitions(capi_tests PRIVATE LANGUAGES="${languages}")
add_dependencies(capi_tests polypool_cli)

# The tests have its path under its name in capitals.
function(add_program name)
  add_executable(${name} programs/${name}.c)
  target_link_libraries(${name} PRIVATE ${ARGN})
  string(TOUPPER ${name} macro)
  target_compile_definitions(capi_tests PRIVATE
    ${macro}="${drive}${POLYPOOL_TEST_PROGRAMS}/$<TARGET_FILE_NAME:${name}>")
  add_dependencies(capi_tests ${name})
endfunction()

add_program(probe_runner polypool test_processes)
# With the released headers, so that every test also shows that such a runner keeps working.
target_include_directories(probe_runner BEFORE PRIVATE ../abi/0.1)
add_program(step_runner polypool)
add_program(service_runner polypool test_processes)
add_program(quitter)
if(NOT WIN32)
  add_program(unloading_host ${CMAKE_DL_LIBS})
endif()
