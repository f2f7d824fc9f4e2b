// Lua values to and from MessagePack. Metatables mark what a plain table or string cannot say.
#include <cmath>
#include <nlohmann/json.hpp>

#include "codec.hpp"
#include "native.hpp"

namespace {

using polypool::codec::Unfit;
namespace codec = polypool::codec;
namespace type = msgpack::type;

// kMap is for a map that could be mistaken for an array.
enum Mark : uint8_t { kArray, kBytes, kTimestamp, kMap, kNone };

// Their addresses are the metatables' keys in the registry.
constexpr std::array<char, kNone> kKeys{};

void set_mark(lua_State* L, Mark mark) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &kKeys[mark]);
  lua_setmetatable(L, -2);
}

Mark mark_of(lua_State* L, int index) {
  if (!lua_getmetatable(L, index)) return kNone;
  uint8_t mark = kArray;
  for (; mark < kNone; ++mark) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &kKeys[mark]);
    const bool found = lua_rawequal(L, -1, -2);
    lua_pop(L, 1);
    if (found) break;
  }
  lua_pop(L, 1);
  return static_cast<Mark>(mark);
}

std::string_view string_at(lua_State* L, int index) {
  size_t size = 0;
  const char* text = lua_tolstring(L, index, &size);
  return {text, size};
}

bool is_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return true;
  try {
    return !nlohmann::json(text).dump().empty();
  } catch (const nlohmann::json::type_error&) {
    return false;
  }
}

void make_room(lua_State* L) {
  if (!lua_checkstack(L, 4)) throw std::bad_alloc();
}

class Packer {
 public:
  Packer(lua_State* state, bool native, int64_t limit) : L(state), native_(native), out_(limit) {}

  const std::string& bytes() const { return out_.bytes(); }

  // `index` is absolute.
  void pack(int index) {
    switch (lua_type(L, index)) {
      case LUA_TNIL: out_.pack_nil(); return;
      case LUA_TBOOLEAN: out_.pack(lua_toboolean(L, index) != 0); return;
      case LUA_TNUMBER:
        return lua_isinteger(L, index) ? void(out_.pack_int64(lua_tointeger(L, index)))
                                       : out_.pack_real(lua_tonumber(L, index));
      case LUA_TSTRING:
        if (!native_ && !is_utf8(string_at(L, index)))
          throw Unfit{"the string is not UTF-8; wrap it in polypool.bytes()"};
        return out_.pack_text(string_at(L, index));
      case LUA_TTABLE: return pack_table(index);
      default:
        if (!lua_islightuserdata(L, index) || lua_touserdata(L, index)) {
          throw Unfit{std::string("a ") + luaL_typename(L, index) + " cannot be sent"};
        }
        out_.pack_nil();
    }
  }

 private:
  // Leaves the field on the stack.
  int field(int table, const char* name, int expected) {
    lua_pushstring(L, name);
    if (lua_rawget(L, table) != expected)
      throw Unfit{std::string("its field ") + name + " has the wrong type"};
    return lua_gettop(L);
  }

  void pack_table(int table) {
    make_room(L);
    const Mark mark = mark_of(L, table);
    if (mark == kBytes) {
      out_.pack_bytes(string_at(L, field(table, "data", LUA_TSTRING)));
      return lua_pop(L, 1);
    }
    if (mark == kTimestamp) {
      out_.pack(timespec{lua_tointeger(L, field(table, "seconds", LUA_TNUMBER)),
                         lua_tointeger(L, field(table, "nanoseconds", LUA_TNUMBER))});
      return lua_pop(L, 2);
    }
    out_.pack_container(lua_topointer(L, table), [&] { pack_parts(table, mark); });
  }

  void pack_parts(int table, Mark mark) {
    lua_Integer count = 0;
    lua_Integer highest = 0;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1), ++count) {
      const lua_Integer key = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
      highest = std::max(highest, key > 0 ? key : LUA_MAXINTEGER);
    }
    if (mark == kArray && highest != count)
      throw Unfit{"the array has holes or named fields; use polypool.null for a hole"};
    mark == kArray || (mark == kNone && count > 0 && highest == count) ? pack_array(table, count)
                                                                       : pack_map(table, count);
  }

  void pack_array(int table, lua_Integer count) {
    out_.pack_array(count);
    for (lua_Integer index = 1; index <= count; ++index, lua_pop(L, 1)) {
      lua_rawgeti(L, table, index);
      try {
        pack(lua_gettop(L));
      } catch (Unfit& unfit) {
        unfit.within_index(index);
        throw;
      }
    }
  }

  void pack_map(int table, lua_Integer count) {
    out_.pack_map(count);
    const int key = lua_gettop(L) + 1;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
      pack(key);
      try {
        pack(key + 1);
      } catch (Unfit& unfit) {
        lua_type(L, key) == LUA_TSTRING ? unfit.within_key(string_at(L, key))
                                        : unfit.within_index(lua_tointeger(L, key));
        throw;
      }
    }
  }

  lua_State* L;
  bool native_;
  codec::Writer out_;
};

void push(lua_State* L, const msgpack::object& value);

void push_array(lua_State* L, const msgpack::object& array) {
  lua_createtable(L, static_cast<int>(array.via.array.size), 0);
  lua_Integer index = 1;
  try {
    for (const auto& item : codec::items(array)) {
      push(L, item);
      lua_rawseti(L, -2, index++);
    }
  } catch (Unfit& unfit) {
    unfit.within_index(index);
    throw;
  }
  set_mark(L, kArray);
}

void push_map(lua_State* L, const msgpack::object& map) {
  lua_createtable(L, 0, static_cast<int>(map.via.map.size));
  bool has_text_key = false;
  for (const auto& [key, item] : codec::entries(map)) {
    has_text_key |= key.type == type::STR;
    try {
      push(L, key);
      if (!lua_rawequal(L, -1, -1)) throw Unfit{"NaN cannot be a key in Lua"};
      push(L, item);
    } catch (Unfit& unfit) {
      codec::within_key(unfit, key);
      throw;
    }
    lua_rawset(L, -3);
  }
  if (map.via.map.size > 0 && !has_text_key) set_mark(L, kMap);
}

void push_timestamp(lua_State* L, const msgpack::object& extension) {
  if (extension.via.ext.type() != -1) throw Unfit{"a typed array cannot cross into Lua"};
  const auto time = extension.as<timespec>();
  lua_createtable(L, 0, 2);
  lua_pushinteger(L, time.tv_sec);
  lua_setfield(L, -2, "seconds");
  lua_pushinteger(L, time.tv_nsec);
  lua_setfield(L, -2, "nanoseconds");
  set_mark(L, kTimestamp);
}

void push(lua_State* L, const msgpack::object& value) {
  switch (value.type) {
    case type::NIL: return lua_pushlightuserdata(L, nullptr);
    case type::BOOLEAN: return lua_pushboolean(L, value.via.boolean);
    case type::POSITIVE_INTEGER:
      if (value.via.i64 < 0) throw Unfit{"the integer is too large for Lua"};
      [[fallthrough]];
    case type::NEGATIVE_INTEGER: return lua_pushinteger(L, value.via.i64);
    case type::FLOAT32:
    case type::FLOAT64: return lua_pushnumber(L, value.via.f64);
    case type::STR: lua_pushlstring(L, value.via.str.ptr, value.via.str.size); return;
    case type::ARRAY: return make_room(L), push_array(L, value);
    case type::MAP: return make_room(L), push_map(L, value);
    case type::EXT: return push_timestamp(L, value);
    case type::BIN:
      lua_createtable(L, 0, 1);
      lua_pushlstring(L, value.via.bin.ptr, value.via.bin.size);
      lua_setfield(L, -2, "data");
      return set_mark(L, kBytes);
  }
}

void push_root(lua_State* L, std::string_view bytes) {
  const codec::Parsed parsed(bytes);
  parsed.root.is_nil() ? lua_pushnil(L) : push(L, parsed.root);
}

// `body` pushes one result.
template <typename Body>
int guarded(lua_State* L, const Body& body) {
  const int top = lua_gettop(L);
  std::string message;
  try {
    return body(), 1;
  } catch (const Unfit& unfit) {
    message = unfit.message();
  } catch (const std::exception& error) {
    message = std::string(": ") + error.what();
  }
  lua_settop(L, top);
  lua_pushnil(L);
  lua_pushlstring(L, message.data(), message.size());
  return 2;
}

}  // namespace

int polypool_encode(lua_State* L) {
  const lua_Integer limit = luaL_checkinteger(L, 3);
  return guarded(L, [&] {
    Packer packer(L, lua_toboolean(L, 2), limit);
    packer.pack(1);
    lua_pushlstring(L, packer.bytes().data(), packer.bytes().size());
  });
}

int polypool_decode(lua_State* L) {
  return guarded(L, [&] { push_root(L, string_at(L, 1)); });
}

int polypool_from_json(lua_State* L) {
  return guarded(L, [&] {
    std::string bytes;
    nlohmann::json::to_msgpack(nlohmann::json::parse(string_at(L, 1)), bytes);
    push_root(L, bytes);
  });
}

int polypool_marks(lua_State* L) {
  lua_pushlightuserdata(L, nullptr);
  for (const char& key : kKeys) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &key) != LUA_TNIL) continue;
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &key);
  }
  return 1 + kNone;
}
