%module polypool_native

%{
#include "native.hpp"
%}

#define %give_integer(n) lua_pushinteger(L, n); SWIG_arg++;
#define %give_handle(pointer, type) SWIG_NewPointerObj(L, pointer, type, 0); SWIG_arg++;
#define %give_text(text) lua_pushstring(L, text); SWIG_arg++;
#define %give_bytes(data, size) lua_pushlstring(L, data, size); SWIG_arg++;

%typemap(in) int32_t, int64_t, uint64_t "$1 = luaL_checkinteger(L, $input);"
%typemap(out) int32_t, int64_t, uint64_t "lua_pushinteger(L, $1); SWIG_arg++;"

%typemap(in) (const void *data, uint64_t size) {
  size_t size = 0;
  $1 = const_cast<char *>(luaL_checklstring(L, $input, &size));
  $2 = size;
}

%apply (const void *data, uint64_t size) { (const void *json, uint64_t size) };

%typemap(in) (const void *key, uint64_t key_size) {
  size_t size = 0;
  $1 = const_cast<char *>(luaL_optlstring(L, $input, nullptr, &size));
  $2 = size;
}

%include "polypool.i"

%typemap(in) polypool::lua::Slot "$1 = $input;"
%typemap(out) polypool::lua::Pushed "SWIG_arg += $1;"
%include "native.hpp"
