/* Loaded into Python with ctypes: runs Lua in the same process. */
#include <lauxlib.h>
#include <lualib.h>

long long run_lua(const char* source, const char* argument) {
  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  luaL_loadstring(state, source);
  lua_pushstring(state, argument);
  lua_call(state, 1, 1);
  const long long result = lua_tointeger(state, -1);
  lua_close(state);
  return result;
}
