#include <cstring>

#include "values.hpp"

namespace polypool::lua {
namespace {

namespace type = msgpack::type;

uint64_t little_endian_at(const char* bytes) {
  uint64_t number = 0;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

class Unpacker {
 public:
  Unpacker(lua_State* state, const Referents& referents) : L(state), referents_(referents) {}

  void push(const msgpack::object& value) {
    switch (value.type) {
      case type::NIL: lua_pushlightuserdata(L, nullptr); break;
      case type::BOOLEAN: lua_pushboolean(L, value.via.boolean); break;
      case type::POSITIVE_INTEGER:
        push_integer(value.via.i64, value.via.u64 <= kLargestInteger);
        break;
      case type::NEGATIVE_INTEGER:
        push_integer(value.via.i64, value.via.i64 >= kSmallestInteger);
        break;
      case type::FLOAT32:
      case type::FLOAT64: lua_pushnumber(L, value.via.f64); break;
      case type::STR: lua_pushlstring(L, value.via.str.ptr, value.via.str.size); break;
      case type::BIN: push_bytes(value.via.bin); break;
      case type::ARRAY: push_array(value); break;
      case type::MAP: push_map(value); break;
      case type::EXT: push_extension(value); break;
    }
  }

 private:
  void push_integer(int64_t integer, bool fits) {
    if (!fits) {
      throw Unfit{kHasIntegers
                      ? "the integer is too large for Lua"
                      : "the integer is too large for this Lua, whose numbers end at 2^53"};
    }
    lua_pushinteger(L, integer);
  }

  void push_bytes(const msgpack::object_bin& bytes) {
    lua_createtable(L, 0, 1);
    lua_pushlstring(L, bytes.ptr, bytes.size);
    lua_setfield(L, -2, "data");
    set_mark(L, kBytes);
  }

  void push_array(const msgpack::object& array) {
    make_room(L);
    lua_createtable(L, static_cast<int>(array.via.array.size), 0);
    int index = 1;
    try {
      for (const auto& item : codec::items(array)) {
        push(item);
        lua_rawseti(L, -2, index);
        ++index;
      }
    } catch (Unfit& unfit) {
      unfit.within_index(index);
      throw;
    }
    set_mark(L, kArray);
  }

  void push_map(const msgpack::object& map) {
    make_room(L);
    lua_createtable(L, 0, static_cast<int>(map.via.map.size));
    bool has_text_key = false;
    for (const auto& [key, item] : codec::entries(map)) {
      try {
        push(key);
        if (key.type == type::STR) {
          has_text_key = true;
        } else {
          require_new_key();
        }
        push(item);
      } catch (Unfit& unfit) {
        codec::within_key(unfit, key);
        throw;
      }
      lua_rawset(L, -3);
    }
    if (map.via.map.size > 0 && !has_text_key) set_mark(L, kMap);
  }

  // The key is on top of its table. Keys that differ elsewhere, as 1 and 1.0, may be one here.
  void require_new_key() {
    if (!lua_rawequal(L, -1, -1)) throw Unfit{"NaN cannot be a key in Lua"};
    lua_pushvalue(L, -1);
    lua_rawget(L, -3);
    if (!lua_isnil(L, -1)) throw Unfit{"another key is equal to this one in Lua"};
    lua_pop(L, 1);
  }

  void push_extension(const msgpack::object& value) {
    make_room(L);
    const msgpack::object_ext& extension = value.via.ext;
    const char* data = extension.data();
    if (extension.type() == kTimestampType) {
      push_timestamp(value.as<timespec>());
    } else if (extension.type() == kShareType && extension.size == 8 && referents_.worker) {
      push_shared_value(L, little_endian_at(data), referents_);
    } else if (extension.type() == kRegionType && extension.size == 16 && referents_.share) {
      lua_createtable(L, 0, 1);
      push_region(L, little_endian_at(data), little_endian_at(data + 8), referents_);
      lua_setfield(L, -2, "region");
      set_mark(L, kBytes);
    } else if (extension.type() == kTypedArrayType || extension.type() == kRegionType) {
      throw Unfit{"a typed array cannot cross into Lua"};
    } else {
      throw Unfit{"MessagePack extension " + std::to_string(extension.type()) + " is unknown"};
    }
  }

  void push_timestamp(timespec time) {
    lua_createtable(L, 0, 2);
    lua_pushinteger(L, time.tv_sec);
    lua_setfield(L, -2, "seconds");
    lua_pushinteger(L, time.tv_nsec);
    lua_setfield(L, -2, "nanoseconds");
    set_mark(L, kTimestamp);
  }

  lua_State* L;
  const Referents& referents_;
};

}  // namespace

void unpack(lua_State* L, std::string_view data, const Referents& referents) {
  const codec::Parsed parsed(data);
  Unpacker(L, referents).push(parsed.root);
  if (!lua_islightuserdata(L, -1)) return;
  lua_pop(L, 1);
  lua_pushnil(L);
}

}  // namespace polypool::lua
