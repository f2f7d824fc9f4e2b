%module polypool_native

%{
#include "native.hpp"
%}

#define %give_integer(n) lua_pushinteger(L, n); SWIG_arg++;
#define %give_handle(pointer, type) SWIG_NewPointerObj(L, pointer, type, 0); SWIG_arg++;
#define %give_text(text) lua_pushstring(L, text); SWIG_arg++;
#define %give_bytes(data, size) lua_pushlstring(L, data, size); SWIG_arg++;

%typemap(in) int32_t, int64_t, uint64_t "$1 = luaL_checkinteger(L, $input);"
%typemap(out) int32_t, int64_t "lua_pushinteger(L, $1); SWIG_arg++;"

%typemap(in) (const void *data, uint64_t size) {
  size_t size = 0;
  $1 = const_cast<char *>(luaL_checklstring(L, $input, &size));
  $2 = size;
}

%include "polypool.i"

%native(encode) int polypool_encode(lua_State *L);
%native(decode) int polypool_decode(lua_State *L);
%native(from_json) int polypool_from_json(lua_State *L);
%native(now_ms) int polypool_now_ms(lua_State *L);
%native(marks) int polypool_marks(lua_State *L);
%native(print_blocking) int polypool_print_blocking(lua_State *L);

// For the descriptor of a queue.
%{
#include <unistd.h>
%}
int close(int descriptor);
