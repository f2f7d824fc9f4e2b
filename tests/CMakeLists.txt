set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_INSTALL_RPATH ${RUNTIME}/lib)

add_subdirectory(core)
add_subdirectory(capi)
add_subdirectory(fuzz)
add_subdirectory(stress)
add_subdirectory(system)
