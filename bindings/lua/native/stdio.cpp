#include <array>
#include <cstdio>

#include "native.hpp"

namespace polypool::lua {

void print_blocking(lua_State* L, Slot file, int32_t descriptor) {
  static std::array descriptors = {0, 1, 2};
  const auto write = [](void* cookie, const char* data, size_t size) {
    tp_worker_print(*static_cast<int*>(cookie), data, size);
    return static_cast<ssize_t>(size);
  };
  // In every Lua, a file's userdata starts with its stream.
  FILE*& stream = *static_cast<FILE**>(luaL_checkudata(L, file, LUA_FILEHANDLE));
  const bool is_stdout = descriptor == 1;
  FILE* waiting =
      fopencookie(&descriptors[is_stdout ? 1 : 2], "w", {nullptr, write, nullptr, nullptr});
  if (!waiting) luaL_error(L, "not enough memory");
  setvbuf(waiting, nullptr, is_stdout ? _IOLBF : _IONBF, BUFSIZ);
  fflush(stream);
  stream = waiting;
  if (is_stdout) {
    stdout = waiting;
  } else {
    stderr = waiting;
  }
}

}  // namespace polypool::lua
