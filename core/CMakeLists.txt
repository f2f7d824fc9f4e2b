add_subdirectory(os)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^os/")
add_library(polypool_core STATIC ${sources})
target_include_directories(polypool_core PUBLIC . ../capi)
target_link_libraries(polypool_core PUBLIC polypool_os)
set_target_properties(polypool_core PROPERTIES CXX_VISIBILITY_PRESET hidden)
