file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(polypool_cli ${sources})
target_link_libraries(polypool_cli PRIVATE polypool polypool_os_front)
set_target_properties(polypool_cli PROPERTIES OUTPUT_NAME polypool)
place(polypool_cli bin)
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # It loses track of which alternative a variant holds.
  target_compile_options(polypool_cli PRIVATE -Wno-maybe-uninitialized)
endif()
