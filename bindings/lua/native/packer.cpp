#include "values.hpp"

namespace polypool::lua {
namespace {

// Refuses overlong forms, surrogates, and all above U+10FFFF.
bool is_utf8(std::string_view text) {
  constexpr std::array<uint32_t, 5> kLowestOfLength = {0, 0, 0x80, 0x800, 0x10000};
  size_t at = 0;
  while (at < text.size()) {
    const auto first = static_cast<uint8_t>(text[at++]);
    if (first < 0x80) continue;
    const size_t length = std::countl_one(first);
    if (length < 2 || length > 4 || text.size() - at < length - 1) return false;
    uint32_t point = first & (0x7fU >> length);
    for (const char next : text.substr(at, length - 1)) {
      if ((next & 0xc0) != 0x80) return false;
      point = point << 6 | (next & 0x3f);
    }
    const bool is_surrogate = point >= 0xd800 && point <= 0xdfff;
    if (point < kLowestOfLength[length] || point > 0x10ffff || is_surrogate) return false;
    at += length - 1;
  }
  return true;
}

}  // namespace

bool is_text(const void* data, uint64_t size) {
  return is_utf8({static_cast<const char*>(data), size});
}

void Packer::pack(int index) {
  switch (lua_type(L, index)) {
    case LUA_TNIL: out_.pack_nil(); break;
    case LUA_TBOOLEAN: out_.pack(lua_toboolean(L, index) != 0); break;
    case LUA_TNUMBER:
      if (const auto integer = integer_at(L, index)) {
        out_.pack_int64(*integer);
      } else {
        out_.pack_real(lua_tonumber(L, index));
      }
      break;
    case LUA_TSTRING: pack_string(string_at(L, index)); break;
    case LUA_TTABLE: pack_table(index); break;
    default:
      const bool is_null = lua_islightuserdata(L, index) && !lua_touserdata(L, index);
      if (!is_null) throw Unfit{std::string("a ") + luaL_typename(L, index) + " cannot be sent"};
      out_.pack_nil();
  }
}

std::string_view Packer::fill(tp_draft* draft) const {
  for (tp_share* share : shares_) call(tp_draft_attach, draft, share);
  std::string_view rest;
  out_.for_each_piece([&](std::string_view piece) {
    if (piece.empty()) return;
    if (!rest.empty()) call(tp_draft_append, draft, rest.data(), rest.size());
    rest = piece;
  });
  return rest;
}

std::string Packer::joined() const {
  std::string bytes;
  bytes.reserve(out_.size());
  out_.for_each_piece([&](std::string_view piece) { bytes += piece; });
  return bytes;
}

int Packer::push_field(int table, const char* name, int expected) {
  lua_pushstring(L, name);
  if (raw_get(L, table) != expected)
    throw Unfit{std::string("its field ") + name + " has the wrong type"};
  return lua_gettop(L);
}

void Packer::pack_string(std::string_view text) {
  if (!is_native_ && !is_utf8(text))
    throw Unfit{"the string is not UTF-8; wrap it in polypool.bytes()"};
  out_.pack_str(text.size());
  out_.write_or_borrow(text);
}

void Packer::pack_table(int table) {
  make_room(L);
  switch (const Mark mark = mark_of(L, table)) {
    case kBytes: pack_bytes(table); break;
    case kTimestamp: pack_timestamp(table); break;
    case kShare: pack_share(table); break;
    default: out_.pack_container(lua_topointer(L, table), [&] { pack_parts(table, mark); });
  }
}

void Packer::pack_bytes(int table) {
  const int top = lua_gettop(L);
  lua_pushliteral(L, "region");
  lua_rawget(L, table);
  std::optional<std::string_view> data = region_at(L, -1);
  if (!data) data = string_at(L, push_field(table, "data", LUA_TSTRING));
  out_.pack_bin(data->size());
  out_.write_or_borrow(*data);
  lua_settop(L, top);
}

void Packer::pack_timestamp(int table) {
  const lua_Integer seconds = lua_tointeger(L, push_field(table, "seconds", LUA_TNUMBER));
  const lua_Integer nanoseconds = lua_tointeger(L, push_field(table, "nanoseconds", LUA_TNUMBER));
  out_.pack(timespec{seconds, static_cast<long>(nanoseconds)});
  lua_pop(L, 2);
}

void Packer::pack_share(int table) {
  if (purpose_ != kArgument) throw Unfit{"a shared value can only be part of an argument"};
  tp_share* share = share_at(L, push_field(table, "core", LUA_TUSERDATA));
  lua_pop(L, 1);
  if (!share) throw Unfit{.why = "the shared value is closed", .status = TP_INVALID};
  const auto id = std::bit_cast<std::array<char, 8>>(tp_share_id(share));
  out_.pack_ext(id.size(), kShareType);
  out_.write(id.data(), id.size());
  shares_.push_back(share);
}

void Packer::pack_parts(int table, Mark mark) {
  lua_Integer count = 0;
  int64_t highest = 0;
  lua_pushnil(L);
  while (lua_next(L, table)) {
    const int64_t key = integer_at(L, -2).value_or(0);
    highest = std::max(highest, key > 0 ? key : INT64_MAX);
    ++count;
    lua_pop(L, 1);
  }
  const bool is_sequence = highest == count;
  if (mark == kArray && !is_sequence)
    throw Unfit{"the array has holes or named fields; use polypool.null for a hole"};
  if (mark == kArray || (mark == kNone && is_sequence && count > 0)) {
    pack_array(table, count);
  } else {
    pack_map(table, count);
  }
}

void Packer::pack_array(int table, lua_Integer count) {
  out_.pack_array(count);
  const int item = lua_gettop(L) + 1;
  for (int index = 1; index <= count; ++index) {
    lua_rawgeti(L, table, index);
    try {
      pack(item);
    } catch (Unfit& unfit) {
      unfit.within_index(index);
      throw;
    }
    lua_pop(L, 1);
  }
}

void Packer::pack_map(int table, lua_Integer count) {
  out_.pack_map(count);
  const int key = lua_gettop(L) + 1;
  lua_pushnil(L);
  while (lua_next(L, table)) {
    pack(key);
    try {
      pack(key + 1);
    } catch (Unfit& unfit) {
      if (lua_type(L, key) == LUA_TSTRING) {
        unfit.within_key(string_at(L, key));
      } else {
        unfit.within_index(lua_tointeger(L, key));
      }
      throw;
    }
    lua_pop(L, 1);
  }
}

}  // namespace polypool::lua
