// The functions that the Lua module adds to the C ABI.
#pragma once

#include <chrono>
#include <lua.hpp>

// encode(value, native, limit): MessagePack, or nil and a message that starts with the path of what
// cannot cross. With `native`, a string may hold any bytes.
int polypool_encode(lua_State* L);

// decode(bytes): the value, or nil and such a message.
int polypool_decode(lua_State* L);

// from_json(text): as decode.
int polypool_from_json(lua_State* L);

// marks(): null, then the metatables of arrays, bytes, timestamps and maps. Call it before the
// others.
int polypool_marks(lua_State* L);

// now_ms(): a steady clock, which Lua lacks.
inline int polypool_now_ms(lua_State* L) {
  const std::chrono::duration<double, std::milli> now =
      std::chrono::steady_clock::now().time_since_epoch();
  lua_pushnumber(L, now.count());
  return 1;
}

// print_blocking(io.stdout, io.stderr): C's streams drop what a full pipe refuses, if the host has
// made that pipe non-blocking. This replaces them with streams that wait.
int polypool_print_blocking(lua_State* L);
