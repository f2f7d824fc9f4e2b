# What each kind of package adds to the installed tree.
set(POLYPOOL_PACKAGE "" CACHE STRING "wheel or rock, which install the tree as polypool/_runtime")
option(POLYPOOL_BUNDLE_LIBUV "Install a private copy of libuv beside the library" "$ENV{POLYPOOL_BUNDLE_LIBUV}")

set(notices share/doc/polypool)
install(FILES LICENSE DESTINATION ${notices} RENAME copyright)
foreach(package libuv1-dev nlohmann-json3-dev libcli11-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} DESTINATION ${notices} RENAME copyright.${package} OPTIONAL)
endforeach()

if(POLYPOOL_BUNDLE_LIBUV)
  # Renamed, so that no other library in the host's process gets this copy in place of the system's.
  set(private_uv libuv-polypool.so.1)
  find_program(PATCHELF patchelf REQUIRED)
  file(REAL_PATH ${UV_LIBRARY} uv)
  install(FILES ${uv} DESTINATION lib RENAME ${private_uv})
  install(CODE "
    set(lib \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib\")
    execute_process(COMMAND [[${PATCHELF}]] --set-soname ${private_uv} \"\${lib}/${private_uv}\"
      COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND [[${PATCHELF}]] --replace-needed libuv.so.1 ${private_uv} \"\${lib}/libpolypool.so.0\"
      COMMAND_ERROR_IS_FATAL ANY)")
endif()

# Neither a wheel nor a rock can hold a link, so the host gets a second copy of its binding.
function(install_for_host target destination path_to_lib)
  get_target_property(in_tree ${target} INSTALL_RPATH)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${ORIGIN}/${path_to_lib};${in_tree}")
  install(TARGETS ${target} DESTINATION ${destination})
endfunction()

if(POLYPOOL_PACKAGE STREQUAL wheel)
  install_for_host(python_module .. _runtime/lib)
  install(DIRECTORY bindings/python/polypool/ DESTINATION .. PATTERN __pycache__ EXCLUDE)
elseif(POLYPOOL_PACKAGE STREQUAL rock)
  # LuaRocks moves the rock's lib/, lua/ and bin/ to lib/lua/VERSION/, share/lua/VERSION/ and bin/.
  set(rock ../../..)
  install_for_host(lua_module .. _runtime/lib)
  install_for_host(polypool_cli ${rock}/bin ../lib/lua/${POLYPOOL_LUA_VERSION}/polypool/_runtime/lib)
  install(DIRECTORY bindings/lua/polypool DESTINATION ${rock}/lua)
endif()

string(JSON CPACK_PACKAGE_DESCRIPTION_SUMMARY GET "${package_json}" description)
set(CPACK_PACKAGE_DESCRIPTION "The C library, its headers, the polypool command and the runners.")
set(CPACK_PACKAGE_CONTACT "The polypool authors")
string(TOLOWER ${CMAKE_SYSTEM_NAME} system)
set(CPACK_PACKAGE_FILE_NAME polypool-${PROJECT_VERSION}-${system}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "nodejs (>= 18.19), python3 (>= 3.11), lua5.4 | luajit | lua")
include(CPack)
