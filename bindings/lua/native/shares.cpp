// Shared values, and the bytes in them, which stay mapped and are not copied into Lua's heap.
#include <cstring>
#include <utility>

#include "values.hpp"

namespace polypool::lua {
namespace {

constexpr const char* kShareName = "polypool.share.core";
constexpr const char* kViewName = "polypool.view";
constexpr const char* kRegionName = "polypool.region";

// It keeps alive the view that it lies in.
struct Region {
  std::span<char> bytes;
  bool is_writable;
};

// Pushes a userdata that owns what is then stored in it.
template <typename Handle, void (*Free)(Handle*)>
Handle*& push_owner(lua_State* L, const char* name) {
  auto** handle = static_cast<Handle**>(lua_newuserdata(L, sizeof(Handle*)));
  *handle = nullptr;
  if (luaL_newmetatable(L, name)) {
    lua_pushcfunction(L, [](lua_State* state) {
      Free(std::exchange(*static_cast<Handle**>(lua_touserdata(state, 1)), nullptr));
      return 0;
    });
    lua_setfield(L, -2, "__gc");
  }
  lua_setmetatable(L, -2);
  return *handle;
}

// The collector sees only a few bytes of such an owner, and would let any number of them pile up.
void report_to_collector(lua_State* L, uint64_t size) {
  if (size >= 1024 && !collector_is_stopped(L))
    lua_gc(L, LUA_GCSTEP, static_cast<int>(std::min<uint64_t>(size >> 10, INT32_MAX)));
}

void push_content(lua_State* L, tp_share* share) {
  int32_t format = 0;
  const void* data = nullptr;
  uint64_t size = 0;
  call(tp_share_content, share, "lua", &format, &data, &size);
  lua_pushnil(L);
  const int view = lua_gettop(L);
  unpack(L, {static_cast<const char*>(data), size}, {.share = share, .view = view});
  lua_remove(L, view);
}

Region& checked_region(lua_State* L, Slot region) {
  return *static_cast<Region*>(luaL_checkudata(L, region, kRegionName));
}

char* checked_range(lua_State* L, Slot region, uint64_t offset, uint64_t size) {
  const std::span<char> bytes = checked_region(L, region).bytes;
  if (offset > bytes.size() || size > bytes.size() - offset)
    luaL_error(L, "out of the bytes' range");
  return bytes.data() + offset;
}

}  // namespace

tp_share* share_at(lua_State* L, int core) {
  auto* const* share = static_cast<tp_share**>(userdata_at(L, core, kShareName));
  return share ? *share : nullptr;
}

void push_shared_value(lua_State* L, uint64_t id, const Referents& referents) {
  const auto key = static_cast<lua_Integer>(id);
  lua_pushinteger(L, key);
  if (raw_get(L, referents.shares) != LUA_TNIL) return;
  lua_pop(L, 1);
  tp_share* share = nullptr;
  call(tp_worker_share, referents.worker, id, &share);
  const std::unique_ptr<tp_share, void (*)(tp_share*)> owner(share, tp_share_free);
  push_content(L, share);
  if (lua_isnil(L, -1)) {
    lua_pop(L, 1);
    lua_pushlightuserdata(L, nullptr);
  }
  lua_pushinteger(L, key);
  lua_pushvalue(L, -2);
  lua_rawset(L, referents.shares);
}

void push_region(lua_State* L, uint64_t offset, uint64_t size, const Referents& referents) {
  const bool is_first = lua_isnil(L, referents.view);
  if (is_first) {
    tp_view*& view = push_owner<tp_view, tp_view_free>(L, kViewName);
    call(tp_share_view, referents.share, TP_VIEW_SHARED, &view);
    lua_replace(L, referents.view);
  }
  void* memory = nullptr;
  uint64_t mapped = 0;
  tp_view_memory(*static_cast<tp_view**>(lua_touserdata(L, referents.view)), &memory, &mapped);
  if (offset > mapped || size > mapped - offset) throw Unfit{"the bytes lie outside their share"};
  if (is_first) report_to_collector(L, mapped);

  const std::span bytes(static_cast<char*>(memory) + offset, size);
  new (lua_newuserdata(L, sizeof(Region))) Region{bytes, tp_share_writable(referents.share) != 0};
  luaL_newmetatable(L, kRegionName);
  lua_setmetatable(L, -2);
  keep_alive(L, referents.view);
}

std::optional<std::string_view> region_at(lua_State* L, int index) {
  const auto* region = static_cast<Region*>(userdata_at(L, index, kRegionName));
  if (!region) return std::nullopt;
  return std::string_view(region->bytes.data(), region->bytes.size());
}

Pushed share_value(lua_State* L, tp_pool* pool, Slot value, bool writable, tp_error** error) {
  tp_share*& share = push_owner<tp_share, tp_share_free>(L, kShareName);
  guarded(L, "value", error, [&] {
    Packer packer(L, TP_FORMAT_MSGPACK, INT32_MAX, Packer::kOther);
    packer.pack(value);
    const std::string bytes = packer.joined();
    report_to_collector(L, bytes.size());
    return tp_share_value(pool, TP_FORMAT_MSGPACK, bytes.data(), bytes.size(), writable, &share,
                          error);
  });
  return 1;
}

Pushed read_share(lua_State* L, Slot core, tp_error** error) {
  const tp_status status = guarded(L, "value", error, [&] {
    push_content(L, share_at(L, core));
    return TP_OK;
  });
  if (status != TP_OK) lua_pushnil(L);
  return 1;
}

void close_share(lua_State* L, Slot core) {
  auto** share = static_cast<tp_share**>(luaL_checkudata(L, core, kShareName));
  tp_share_free(std::exchange(*share, nullptr));
}

int64_t region_size(lua_State* L, Slot region) {
  return std::ssize(checked_region(L, region).bytes);
}

bool region_is_writable(lua_State* L, Slot region) { return checked_region(L, region).is_writable; }

Pushed read_region(lua_State* L, Slot region, int64_t offset, int64_t size) {
  lua_pushlstring(L, checked_range(L, region, offset, size), size);
  return 1;
}

void write_region(lua_State* L, Slot region, int64_t offset, const void* data, uint64_t size) {
  if (!region_is_writable(L, region)) luaL_error(L, "the shared value is not writable");
  std::memcpy(checked_range(L, region, offset, size), data, size);
}

}  // namespace polypool::lua
