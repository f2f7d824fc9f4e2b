// Lua's C API, as far as its versions differ. LuaJIT has that of 5.1.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

extern "C" {
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
}

namespace polypool::lua {

// Before 5.3 every number is a double, which tells integers apart only up to here.
constexpr bool kHasIntegers = LUA_VERSION_NUM >= 503;
constexpr int64_t kLargestInteger = kHasIntegers ? INT64_MAX : (int64_t{1} << 53) - 1;
constexpr int64_t kSmallestInteger = kHasIntegers ? INT64_MIN : -kLargestInteger;

// Nothing unless the value is one that crosses as an integer.
inline std::optional<int64_t> integer_at(lua_State* L, int index) {
#if LUA_VERSION_NUM >= 503
  if (!lua_isinteger(L, index)) return std::nullopt;
  return lua_tointeger(L, index);
#else
  if (lua_type(L, index) != LUA_TNUMBER) return std::nullopt;
  const double number = lua_tonumber(L, index);
  const bool is_whole = std::floor(number) == number && std::abs(number) <= kLargestInteger;
  const bool is_negative_zero = number == 0 && std::signbit(number);
  if (!is_whole || is_negative_zero) return std::nullopt;
  return static_cast<int64_t>(number);
#endif
}

// As lua_rawget, which gives the value's type only since 5.3.
inline int raw_get(lua_State* L, int table) {
  lua_rawget(L, table);
  return lua_type(L, -1);
}

inline bool has_field(lua_State* L, int table, const char* name) {
  lua_pushstring(L, name);
  const bool has = raw_get(L, table) != LUA_TNIL;
  lua_pop(L, 1);
  return has;
}

// Pushes what the registry holds under an address.
inline int push_registered(lua_State* L, const void* key) {
#if LUA_VERSION_NUM >= 503
  return lua_rawgetp(L, LUA_REGISTRYINDEX, key);
#else
  lua_pushlightuserdata(L, const_cast<void*>(key));
  return raw_get(L, LUA_REGISTRYINDEX);
#endif
}

// As luaL_testudata.
inline void* userdata_at(lua_State* L, int index, const char* type) {
  void* memory = lua_touserdata(L, index);
  if (!memory || !lua_getmetatable(L, index)) return nullptr;
  luaL_getmetatable(L, type);
  const bool matches = lua_rawequal(L, -1, -2);
  lua_pop(L, 2);
  return matches ? memory : nullptr;
}

// Makes the userdata at the top of the stack keep the value at an absolute index alive.
inline void keep_alive(lua_State* L, int value) {
  lua_createtable(L, 1, 0);
  lua_pushvalue(L, value);
  lua_rawseti(L, -2, 1);
#if LUA_VERSION_NUM >= 502
  lua_setuservalue(L, -2);
#else
  lua_setfenv(L, -2);
#endif
}

// Lua 5.1 cannot tell.
inline bool collector_is_stopped([[maybe_unused]] lua_State* L) {
#if LUA_VERSION_NUM >= 502
  return lua_gc(L, LUA_GCISRUNNING, 0) != 1;
#else
  return false;
#endif
}

}  // namespace polypool::lua
