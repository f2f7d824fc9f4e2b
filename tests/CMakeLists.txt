set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_INSTALL_RPATH ${RUNTIME}/lib)

add_subdirectory(core)
add_subdirectory(capi)
# The rest is for Linux, with Debian's tools.
if(CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  return()
endif()
add_subdirectory(fuzz)
add_subdirectory(stress)
add_subdirectory(system)
add_subdirectory(bench)
add_subdirectory(../examples examples)
