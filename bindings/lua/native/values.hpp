// Lua values to and from MessagePack. Metatables mark what a plain table or string cannot say.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "codec.hpp"
#include "native.hpp"

namespace polypool::lua {

using codec::Unfit;

// kMap is for a map that could be mistaken for an array.
enum Mark : uint8_t { kArray, kBytes, kTimestamp, kMap, kShare, kNone };

using enum codec::Extension;

// Of the table at the top of the stack.
void set_mark(lua_State* L, Mark mark);
Mark mark_of(lua_State* L, int index);

std::string_view string_at(lua_State* L, int index);

// For the work on one level of a value.
inline void make_room(lua_State* L) {
  if (!lua_checkstack(L, 8)) throw std::bad_alloc();
}

// A failure of the library.
struct Refusal {
  tp_error* error;  // the catcher's to free
};

// Calls a function whose last parameter is its error.
template <typename Function, typename... Arguments>
void call(Function function, Arguments... arguments) {
  tp_error* error = nullptr;
  function(arguments..., &error);
  if (error) throw Refusal{error};
}

// The exception in flight, as an error that the caller frees. `name` is the root of its path.
tp_error* current_error(std::string_view name);

// Gives the status of `body`; or, if it throws, restores the stack and gives that as an error.
template <typename Body>
tp_status guarded(lua_State* L, std::string_view name, tp_error** error, const Body& body) {
  const int top = lua_gettop(L);
  try {
    return body();
  } catch (...) {
    *error = current_error(name);
  }
  lua_settop(L, top);
  return *error ? tp_error_status(*error) : TP_SYSTEM;
}

// Pushes the error's message, and frees it.
void push_message(lua_State* L, tp_error* error);

// Encodes one value. Its long strings stay where they are, so the value must stay on the stack.
class Packer {
 public:
  enum Purpose : uint8_t { kArgument, kOther };  // only an argument may hold shares

  Packer(lua_State* state, int32_t format, int64_t limit, Purpose purpose)
      : L(state), is_native_(format != TP_FORMAT_MSGPACK), purpose_(purpose), out_(limit) {}

  // `index` is absolute.
  void pack(int index);

  // Gives the draft the value's shares and its start. Returns the rest of it, which is usually all.
  std::string_view fill(tp_draft* draft) const;
  std::string joined() const;

 private:
  int push_field(int table, const char* name, int expected);
  void pack_string(std::string_view text);
  void pack_table(int table);
  void pack_bytes(int table);
  void pack_timestamp(int table);
  void pack_share(int table);
  void pack_parts(int table, Mark mark);
  void pack_array(int table, lua_Integer count);
  void pack_map(int table, lua_Integer count);

  lua_State* L;
  bool is_native_;
  Purpose purpose_;
  codec::Writer out_;
  std::vector<tp_share*> shares_;
};

// What the extensions in a value may refer to.
struct Referents {
  tp_worker* worker = nullptr;  // in an argument: who has its shares,
  int shares = 0;               // and the index of a table of those that were decoded
  tp_share* share = nullptr;    // in a share's description: that share,
  int view = 0;                 // and the index of its view, which is nil until it is needed
};

// Pushes a value. One that is null as a whole is nil.
void unpack(lua_State* L, std::string_view data, const Referents& referents = {});

// ---- shares.cpp ----

// Null once it is closed.
tp_share* share_at(lua_State* L, int core);
// Pushes the value of an argument's share, which is decoded only once.
void push_shared_value(lua_State* L, uint64_t id, const Referents& referents);
void push_region(lua_State* L, uint64_t offset, uint64_t size, const Referents& referents);
// Nothing if that is no region.
std::optional<std::string_view> region_at(lua_State* L, int index);

}  // namespace polypool::lua
