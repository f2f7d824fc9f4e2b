file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(polypool SHARED ${sources})
target_include_directories(polypool PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:include>)
target_compile_definitions(polypool PRIVATE POLYPOOL_VERSION="${PROJECT_VERSION}")
target_link_libraries(polypool PRIVATE polypool_core)
export_only(polypool ${CMAKE_CURRENT_SOURCE_DIR}/polypool.map)
# The library's threads may outlive a dlclose.
target_link_options(polypool PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-z,nodelete>)
set_target_properties(polypool PROPERTIES SOVERSION 0)
if(WIN32)
  set_target_properties(polypool PROPERTIES PREFIX "")
endif()
place(polypool lib EXPORT polypool)

# The same objects on macOS's back end, for the suite `portable`.
if(POLYPOOL_TESTS AND TARGET polypool_os_plain)
  add_library(polypool_plain SHARED EXCLUDE_FROM_ALL $<TARGET_OBJECTS:polypool> $<TARGET_OBJECTS:polypool_core>)
  target_link_libraries(polypool_plain PRIVATE polypool_os_plain)
  export_only(polypool_plain ${CMAKE_CURRENT_SOURCE_DIR}/polypool.map)
  target_link_options(polypool_plain PRIVATE LINKER:-z,nodelete LINKER:-soname,libpolypool.so.0)
  set_target_properties(polypool_plain PROPERTIES NO_SONAME ON LINKER_LANGUAGE CXX)
endif()

ship(headers include polypool.h polypool_native.h polypool_worker.h)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)
configure_file(../pkgconfig/polypool.pc.in ${RUNTIME}/lib/pkgconfig/polypool.pc @ONLY)
install(FILES ${RUNTIME}/lib/pkgconfig/polypool.pc DESTINATION lib/pkgconfig)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(polypool-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT polypool NAMESPACE polypool:: FILE polypool-config.cmake DESTINATION lib/cmake/polypool)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/polypool-config-version.cmake DESTINATION lib/cmake/polypool)
