#include <chrono>
#include <cstring>

#include "list.hpp"
#include "values.hpp"

namespace polypool::lua {
namespace {

struct TaskRecord {
  uint64_t id;
  double started_ms, wait_ms, load_ms, run_ms;
  int32_t status, worker, pid, tries;
};
static_assert(sizeof(TaskRecord) == TP_TASK_RECORD_SIZE);

// Each of these sets a field of the table at the top of the stack.
void set_integer(lua_State* L, const char* name, int64_t value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, name);
}

void set_number(lua_State* L, const char* name, double value) {
  lua_pushnumber(L, value);
  lua_setfield(L, -2, name);
}

void set_text(lua_State* L, const char* name, const char* text) {
  lua_pushstring(L, text);
  lua_setfield(L, -2, name);
}

void push_ended_tasks(lua_State* L, std::string_view payload) {
  const char* script = payload.data();
  const char* name = script + std::strlen(script) + 1;
  const size_t names_size = name + std::strlen(name) + 1 - script;
  payload.remove_prefix((names_size + 7) / 8 * 8);
  const int count = static_cast<int>(payload.size() / sizeof(TaskRecord));
  lua_createtable(L, count, 0);
  for (int index = 0; index < count; ++index) {
    TaskRecord record{};
    std::memcpy(&record, payload.data() + index * sizeof record, sizeof record);
    lua_createtable(L, 0, 9);
    set_text(L, "script", script);
    if (*name != '\0') set_text(L, "name", name);
    set_text(L, "status", tp_status_name(record.status));
    set_number(L, "wait_ms", record.wait_ms);
    set_number(L, "run_ms", record.run_ms);
    set_integer(L, "id", static_cast<int64_t>(record.id));
    set_integer(L, "worker", record.worker);
    set_integer(L, "pid", record.pid);
    set_integer(L, "tries", record.tries);
    lua_rawseti(L, -2, index + 1);
  }
}

struct Event {
  uint64_t tag = 0;
  int32_t type = 0;
  tp_status status = TP_OK;
  const void* data = nullptr;
  uint64_t size = 0;
};

Event event_at(tp_queue* queue, int32_t index) {
  Event event;
  tp_queue_event(queue, index, &event.tag, &event.type, &event.status, nullptr, &event.data,
                 &event.size);
  return event;
}

}  // namespace

tp_status post(lua_State* L, tp_queue* queue, tp_script* script, uint64_t tag, tp_draft* draft,
               int32_t format, int64_t limit, Slot value, tp_error** error) {
  const tp_status status = guarded(L, "arg", error, [&] {
    Packer packer(L, format, limit, Packer::kArgument);
    packer.pack(value);
    const std::string_view rest = packer.fill(draft);
    return tp_queue_post(queue, script, tag, draft, format, rest.data(), rest.size(), error);
  });
  if (*error) tp_draft_clear(draft);
  return status;
}

tp_status add_item(lua_State* L, tp_map* map, tp_draft* draft, int32_t format, int64_t limit,
                   Slot value) {
  tp_error* unfit = nullptr;
  const tp_status status = guarded(L, "arg", &unfit, [&] {
    Packer packer(L, format, limit, Packer::kArgument);
    packer.pack(value);
    const std::string_view rest = packer.fill(draft);
    return tp_map_add(map, draft, format, rest.data(), rest.size(), nullptr);
  });
  if (!unfit) return status;
  tp_draft_clear(draft);
  tp_map_add_failure(map, unfit);
  tp_error_free(unfit);
  return TP_OK;
}

Pushed add_items(lua_State* L, tp_map* map, tp_draft* draft, int32_t format, int64_t limit,
                 Slot sequence, int64_t read, int64_t most) {
  const int item = lua_gettop(L) + 1;
  tp_status status = TP_OK;
  for (int64_t added = 0; added < most && status == TP_OK; ++added) {
    lua_pushinteger(L, read + 1);
    if (raw_get(L, sequence) == LUA_TNIL) break;
    status = add_item(L, map, draft, format, limit, item);
    ++read;
    lua_pop(L, 1);
  }
  lua_pushinteger(L, status);
  lua_pushinteger(L, read);
  return 2;
}

Pushed read_event(lua_State* L, tp_queue* queue, int32_t index, tp_error** error) {
  const Event event = event_at(queue, index);
  lua_pushinteger(L, static_cast<lua_Integer>(event.tag));
  lua_pushinteger(L, event.type);
  const int value = lua_gettop(L) + 1;
  if (event.status != TP_OK && event.type != TP_EVENT_CALLER_RUNS) {
    *error = tp_error_read(event.status, event.data, event.size);
  } else if (event.type == TP_EVENT_STDOUT || event.type == TP_EVENT_STDERR) {
    lua_pushlstring(L, event.size > 0 ? static_cast<const char*>(event.data) : "", event.size);
  } else if (event.type == TP_EVENT_TASKS) {
    push_ended_tasks(L, {static_cast<const char*>(event.data), event.size});
  } else if (event.size > 0 && event.type != TP_EVENT_RESULTS) {
    guarded(L, "result", error, [&] {
      unpack(L, {static_cast<const char*>(event.data), event.size});
      return TP_OK;
    });
  }
  lua_settop(L, value);
  lua_pushinteger(L, static_cast<lua_Integer>(event.size));
  return 4;
}

Pushed finish_plain_tasks(lua_State* L, tp_queue* queue, int32_t index, int32_t count, Slot tasks,
                          int64_t free_tag) {
  constexpr uint64_t kSmallResult = 4096;
  const int top = lua_gettop(L);
  const int task = top + 1;
  for (; index < count; ++index) {
    const Event event = event_at(queue, index);
    const bool is_small = event.size > 0 && event.size <= kSmallResult;
    if (event.type != TP_EVENT_RESULT || event.status != TP_OK || !is_small ||
        event.tag > INT32_MAX)
      break;
    lua_rawgeti(L, tasks, static_cast<int>(event.tag));
    if (!lua_istable(L, task)) break;
    if (has_field(L, task, "options") || has_field(L, task, "waiters")) break;
    try {
      unpack(L, {static_cast<const char*>(event.data), event.size});
    } catch (...) {
      break;  // read_event will say why
    }
    lua_setfield(L, task, "value");
    lua_pushboolean(L, true);
    lua_setfield(L, task, "done");
    lua_pushinteger(L, free_tag);
    lua_rawseti(L, tasks, static_cast<int>(event.tag));
    free_tag = static_cast<int64_t>(event.tag);
    lua_settop(L, top);
  }
  lua_settop(L, top);
  lua_pushinteger(L, index);
  lua_pushinteger(L, free_tag);
  return 2;
}

Pushed read_results(lua_State* L, tp_queue* queue, int32_t index) {
  const Event event = event_at(queue, index);
  int32_t count = 0;
  uint64_t position = 0;
  tp_queue_items(queue, index, &position, &count);
  lua_createtable(L, count, 0);
  const int values = lua_gettop(L);
  lua_pushnil(L);
  const int messages = lua_gettop(L);

  std::string_view list(static_cast<const char*>(event.data), event.size);
  for (int32_t item = 1; item <= count; ++item) {
    const std::string_view bytes = codec::take_listed(list).bytes;
    tp_error* unfit = nullptr;
    const tp_status status = guarded(L, "result", &unfit, [&] {
      unpack(L, bytes);
      lua_rawseti(L, values, item);
      return TP_OK;
    });
    if (status == TP_OK) continue;
    if (lua_isnil(L, messages)) {
      lua_newtable(L);
      lua_replace(L, messages);
    }
    push_message(L, unfit);
    lua_rawseti(L, messages, item);
  }
  return 2;
}

double now_ms() {
  using Milliseconds = std::chrono::duration<double, std::milli>;
  return Milliseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace polypool::lua
