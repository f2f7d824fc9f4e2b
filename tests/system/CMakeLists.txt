find_package(PkgConfig REQUIRED)
pkg_check_modules(LUA REQUIRED IMPORTED_TARGET lua5.4)

add_executable(c_host hosts/host.c)
target_link_libraries(c_host PRIVATE polypool)

add_library(embedded_lua MODULE hosts/embedded_lua.c)
target_link_libraries(embedded_lua PRIVATE PkgConfig::LUA)

add_executable(c_share_host hosts/share.c)
target_link_libraries(c_share_host PRIVATE polypool)

add_library(native_tasks MODULE scripts/native.cpp)
target_include_directories(native_tasks PRIVATE ../../capi)
set_target_properties(native_tasks PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
