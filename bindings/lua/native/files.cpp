// Paths and streams. A path is UTF-8, which Lua's own functions on Windows do not take.
#include <filesystem>
#include <fstream>
#include <iterator>

#include "native.hpp"
#include "os/front/printing.hpp"
#include "os/paths.hpp"

namespace polypool::lua {
namespace {

namespace fs = std::filesystem;

// As loadfile, it passes over a BOM and a first line that starts with "#".
std::string_view code_in(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  if (!text.starts_with('#')) return text;
  text.remove_prefix(std::min(text.find('\n'), text.size()));
  // The line's end keeps the numbers of the others right, but is no part of compiled code.
  return text.starts_with("\n\x1b") ? text.substr(1) : text;
}

}  // namespace

bool is_file(const char* path) {
  std::error_code ignored;
  return fs::is_regular_file(os::path_of(path), ignored);
}

Pushed load_file(lua_State* L, const char* path) {
  std::ifstream file(os::path_of(path), std::ios::binary);
  if (!file) {
    lua_pushnil(L);
    lua_pushfstring(L, "cannot open %s", path);
    return 2;
  }
  const std::string text(std::istreambuf_iterator<char>(file), {});
  const std::string_view code = code_in(text);
  const std::string name = '@' + std::string(path);
  if (luaL_loadbuffer(L, code.data(), code.size(), name.c_str()) == 0) return 1;
  lua_pushnil(L);
  lua_insert(L, -2);
  return 2;
}

Pushed directories_of(lua_State* L, const char* path) {
  std::error_code failure;
  const fs::path named = os::path_of(path);
  const fs::path real = fs::canonical(named, failure);
  for (const fs::path& file : {named, failure ? named : real})
    lua_pushstring(L, os::text_of(file.parent_path()).c_str());
  return 2;
}

void note_source(const char* path) {
  std::error_code failure;
  const fs::path absolute = fs::absolute(os::path_of(path), failure);
  if (!failure) tp_note_source(os::text_of(absolute).c_str());
}

void print_blocking(lua_State* L, Slot file, int32_t descriptor) {
  // In every Lua, a file's userdata starts with its stream.
  FILE*& stream = *static_cast<FILE**>(luaL_checkudata(L, file, LUA_FILEHANDLE));
  FILE* waiting = os::front::divert_stream(stream, descriptor, tp_worker_print);
  if (!waiting) luaL_error(L, "not enough memory");
  stream = waiting;
}

}  // namespace polypool::lua
