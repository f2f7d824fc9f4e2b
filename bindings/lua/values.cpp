#include "native/values.hpp"

#include <nlohmann/json.hpp>

namespace polypool::lua {
namespace {

// Their addresses are the metatables' keys in the registry.
constexpr std::array<char, kNone> kKeys{};

tp_error* new_error(tp_status status, const std::string& message) {
  tp_error* error = tp_error_create(status);
  tp_error_set(error, TP_PART_MESSAGE, message.data(), message.size());
  return error;
}

// `push` pushes one value. If it throws, the results are nil and a message.
template <typename Push>
Pushed value_or_message(lua_State* L, const Push& push) {
  tp_error* error = nullptr;
  const tp_status status = guarded(L, "", &error, [&] {
    push();
    return TP_OK;
  });
  if (status == TP_OK) return 1;
  lua_pushnil(L);
  push_message(L, error);
  return 2;
}

}  // namespace

void set_mark(lua_State* L, Mark mark) {
  push_registered(L, &kKeys[mark]);
  lua_setmetatable(L, -2);
}

Mark mark_of(lua_State* L, int index) {
  if (!lua_getmetatable(L, index)) return kNone;
  uint8_t mark = kArray;
  for (; mark < kNone; ++mark) {
    push_registered(L, &kKeys[mark]);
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

tp_error* current_error(std::string_view name) {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal.error;
  } catch (const Unfit& unfit) {
    return new_error(unfit.status, std::string(name) + unfit.message());
  } catch (const std::exception& error) {
    return new_error(TP_BAD_VALUE, std::string(name) + ": " + error.what());
  }
}

void push_message(lua_State* L, tp_error* error) {
  lua_pushstring(L, error ? tp_error_message(error) : "not enough memory");
  tp_error_free(error);
}

Pushed marks(lua_State* L) {
  lua_pushlightuserdata(L, nullptr);
  for (const char& key : kKeys) {
    if (push_registered(L, &key) != LUA_TNIL) continue;
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushlightuserdata(L, const_cast<char*>(&key));
    lua_pushvalue(L, -2);
    lua_rawset(L, LUA_REGISTRYINDEX);
  }
  return 1 + kNone;
}

Pushed encode(lua_State* L, Slot value, bool native, int64_t limit) {
  return value_or_message(L, [&] {
    Packer packer(L, native ? TP_FORMAT_NATIVE : TP_FORMAT_MSGPACK, limit, Packer::kOther);
    packer.pack(value);
    const std::string bytes = packer.joined();
    lua_pushlstring(L, bytes.data(), bytes.size());
  });
}

Pushed decode(lua_State* L, const void* data, uint64_t size) {
  return value_or_message(L, [&] { unpack(L, {static_cast<const char*>(data), size}); });
}

Pushed from_json(lua_State* L, const char* text) {
  return value_or_message(L, [&] {
    std::string bytes;
    nlohmann::json::to_msgpack(nlohmann::json::parse(text), bytes);
    unpack(L, bytes);
  });
}

}  // namespace polypool::lua
