find_path(LUA_INCDIR lua.h PATH_SUFFIXES lua5.4 lua54 lua-5.4)
if(LUA_INCDIR)
  file(STRINGS ${LUA_INCDIR}/lua.h is_lua_5_4 REGEX "LUA_VERSION_NUM[ \t]+504")
endif()
if(NOT is_lua_5_4)
  leave_out(lua "the headers of Lua 5.4 (liblua5.4-dev on Debian and Ubuntu)")
  return()
endif()

set(home lib/polypool/lua)
swig_module(lua_module -lua -nomoduleglobal)
target_sources(lua_module PRIVATE native/client.cpp native/packer.cpp native/runner.cpp
  native/shares.cpp native/stdio.cpp native/unpacker.cpp)
target_include_directories(lua_module SYSTEM PRIVATE ${LUA_INCDIR})
set_target_properties(lua_module PROPERTIES OUTPUT_NAME native)
place(lua_module ${home}/polypool)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.lua)
ship(lua ${home} ${sources})
