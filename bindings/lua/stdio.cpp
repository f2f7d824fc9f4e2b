#include <polypool_worker.h>

#include <array>
#include <cstdio>

#include "native.hpp"

int polypool_print_blocking(lua_State* L) {
  static std::array descriptors = {1, 2};
  const auto write = [](void* descriptor, const char* data, size_t size) {
    tp_worker_print(*static_cast<int*>(descriptor), data, size);
    return static_cast<ssize_t>(size);
  };
  for (int& descriptor : descriptors) {
    auto* file = static_cast<luaL_Stream*>(luaL_checkudata(L, descriptor, LUA_FILEHANDLE));
    FILE* waiting = fopencookie(&descriptor, "w", {nullptr, write, nullptr, nullptr});
    if (!waiting) return luaL_error(L, "not enough memory");
    setvbuf(waiting, nullptr, descriptor == 1 ? _IOLBF : _IONBF, BUFSIZ);
    fflush(file->f);
    (descriptor == 1 ? stdout : stderr) = file->f = waiting;
  }
  return 0;
}
