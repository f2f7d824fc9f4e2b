#include "values.hpp"

namespace polypool::lua {
namespace {

// Lua collects only while it allocates, so an idle worker would keep its last value for good.
constexpr int kLargeGrowthKib = 4096;
constexpr int64_t kIdleMs = 200;

const char* name_of(int32_t type) {
  switch (type) {
    case TP_EVENT_ITEM: return "item";
    case TP_EVENT_PROGRESS: return "progress";
    default: return "result";
  }
}

// Leaves the error's message on the stack, as what was thrown.
tp_status refused(lua_State* L, tp_error* error) {
  push_message(L, error);
  return TP_BAD_VALUE;
}

// Unless it gives TP_OK, the job is not finished, and the top of the stack says why.
tp_status make_call(lua_State* L, tp_draft* draft, const Step& step, std::string_view argument,
                    const Referents& referents, Slot functions, Slot handler) {
  lua_rawgeti(L, functions, step.entry);
  const int result = lua_gettop(L);
  tp_error* error = nullptr;
  const tp_status unpacked = guarded(L, "arg", &error, [&] {
    unpack(L, argument, referents);
    return TP_OK;
  });
  if (unpacked != TP_OK) return refused(L, error);
  if (lua_pcall(L, 1, 2, handler) != 0) return TP_SCRIPT_ERROR;
  const bool returned_an_error = lua_isnil(L, result) && !lua_isnil(L, result + 1);
  if (returned_an_error) return TP_SCRIPT_ERROR;
  answer(L, referents.worker, draft, &step, TP_EVENT_RESULT, result, &error);
  return error ? refused(L, error) : TP_OK;
}

}  // namespace

tp_status answer(lua_State* L, tp_worker* worker, tp_draft* draft, const Step* step, int32_t type,
                 Slot value, tp_error** error) {
  const tp_status status = guarded(L, name_of(type), error, [&] {
    Packer packer(L, step->format, tp_worker_value_limit(worker), Packer::kOther);
    packer.pack(value);
    const std::string_view rest = packer.fill(draft);
    // A result that the library refuses has ended its job all the same.
    tp_error** refusal = type == TP_EVENT_RESULT ? nullptr : error;
    return tp_job_post(worker, step->job, type, draft, step->format, rest.data(), rest.size(),
                       refusal);
  });
  if (*error) tp_draft_clear(draft);
  return status;
}

Pushed run_calls(lua_State* L, tp_worker* worker, tp_draft* draft, Step* step, Slot functions,
                 Slot shares, Slot handler) {
  const Referents referents{.worker = worker, .shares = shares};
  const int top = lua_gettop(L);
  for (;;) {
    const bool has_grown = lua_gc(L, LUA_GCCOUNT, 0) > step->settled_kib + kLargeGrowthKib;
    const void* data = nullptr;
    uint64_t size = 0;
    const int32_t kind = tp_worker_step(worker, has_grown ? kIdleMs : -1, &step->job, &step->entry,
                                        &step->format, &data, &size);
    ++step->serial;
    if (kind != TP_STEP_CALL && kind != TP_STEP_STREAM) {
      lua_pushinteger(L, kind);
      return 1;
    }
    const std::string_view argument(static_cast<const char*>(data), size);
    const tp_status status = make_call(L, draft, *step, argument, referents, functions, handler);
    if (status != TP_OK) {
      lua_pushinteger(L, TP_STEP_CALL);
      lua_pushinteger(L, status);
      lua_pushvalue(L, -3);
      lua_remove(L, -4);
      return 3;
    }
    lua_settop(L, top);
  }
}

}  // namespace polypool::lua
