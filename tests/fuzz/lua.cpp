// Lua's converters: bytes are refused, or give a value that comes back equal.
#include <lua.hpp>

#include "native.hpp"
#include "require.hpp"

using polypool::fuzz::require;
namespace binding = polypool::lua;

namespace {

constexpr const char* kCheck = R"(
  local decode, encode = ...
  local function spelled(value)
    if type(value) ~= "table" then
      return type(value) == "userdata" and "null" or ("%q"):format(value)
    end
    local entries = {}
    for key, part in next, value do entries[#entries + 1] = spelled(key) .. "=" .. spelled(part) end
    table.sort(entries)
    return "{" .. table.concat(entries, ",") .. "}"
  end
  return function(bytes)
    local value, refusal = decode(bytes)
    if refusal then return end
    assert(spelled(value) == spelled((decode(assert(encode(value))))), "a value comes back equal")
  end
)";

int decode(lua_State* L) {
  size_t size = 0;
  const char* bytes = lua_tolstring(L, 1, &size);
  return binding::decode(L, bytes, size);
}

int encode(lua_State* L) { return binding::encode(L, 1, true, 1 << 20); }

// With the check alone on its stack.
lua_State* open_lua() {
  lua_State* L = luaL_newstate();
  luaL_openlibs(L);
  lua_pop(L, binding::marks(L));
  luaL_loadstring(L, kCheck);
  lua_pushcfunction(L, decode);
  lua_pushcfunction(L, encode);
  lua_call(L, 2, 1);
  return L;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static lua_State* const L = open_lua();
  lua_pushvalue(L, 1);
  lua_pushlstring(L, reinterpret_cast<const char*>(data), size);
  if (lua_pcall(L, 1, 0, 0) != LUA_OK) require(false, lua_tostring(L, -1));
  return 0;
}
