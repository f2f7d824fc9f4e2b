find_lua_headers(header_directories)
if(NOT header_directories)
  leave_out(lua "the headers of Lua 5.4 (liblua5.4-dev on Debian and Ubuntu), of 5.1 to 5.3, or of LuaJIT")
  return()
endif()

set(home lib/polypool/lua)
set(own_sources native/client.cpp native/files.cpp native/packer.cpp native/runner.cpp
  native/shares.cpp native/unpacker.cpp)

# Each version of Lua has an ABI of its own, and so a module, which polypool/native.lua chooses.
function(build_for_lua target headers)
  lua_version_in(${headers} version)
  string(REPLACE . "" digits ${version})
  target_include_directories(${target} SYSTEM BEFORE PRIVATE ${headers})
  target_compile_definitions(${target} PRIVATE luaopen_polypool_native=luaopen_polypool_native${digits})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME native${digits})
  if(WIN32)
    find_library(LUA${digits}_LIBRARY NAMES lua${digits} lua${version} lua HINTS ${headers}/../lib REQUIRED)
  endif()
  link_to_interpreter(${target} "${LUA${digits}_LIBRARY}")
  place(${target} ${home}/polypool)
endfunction()

# The first is the one that a rock is for.
list(POP_FRONT header_directories first)
lua_version_in(${first} first_version)
set(POLYPOOL_LUA_VERSION ${first_version} CACHE INTERNAL "")
swig_module(lua_module -lua -nomoduleglobal)
target_sources(lua_module PRIVATE ${own_sources})
target_link_libraries(lua_module PRIVATE polypool_os_front)

# The others differ only in their headers.
foreach(headers IN LISTS header_directories)
  lua_version_in(${headers} version)
  set(target lua_module_${version})
  add_library(${target} MODULE)
  foreach(property SOURCES INCLUDE_DIRECTORIES LINK_LIBRARIES PREFIX CXX_VISIBILITY_PRESET VISIBILITY_INLINES_HIDDEN)
    get_target_property(value lua_module ${property})
    set_target_properties(${target} PROPERTIES ${property} "${value}")
  endforeach()
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  # So that SWIG runs once.
  add_dependencies(${target} lua_module)
  build_for_lua(${target} ${headers})
endforeach()
build_for_lua(lua_module ${first})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.lua)
ship(lua ${home} ${sources})
