// The simple path: a task is an inbox of its own, whose last event is its outcome.
#include "handles.hpp"
#include "value/json.hpp"
#include "value/msgpack.hpp"
#include "value/size.hpp"

using namespace polypool;
using namespace polypool::capi;

struct tp_task {
  // Null while the task is pending. It never changes afterwards.
  const Outcome* outcome(Nanos timeout) {
    return usable(pool).wait_for_end(inbox, timeout) ? &inbox.events.back().outcome : nullptr;
  }

  std::string result_json() const {
    if (!is_broadcast) return msgpack_to_json(inbox.events.back().outcome.data.bytes(), "result");
    std::string results;
    for (const Event& event : inbox.events) {
      if (event.type != TP_EVENT_REPLY) continue;
      if (!results.empty()) results += ',';
      results += msgpack_to_json(event.outcome.data.bytes(), "result");
    }
    return '[' + results + ']';
  }

  std::shared_ptr<Pool> pool;
  Inbox inbox{};
  bool is_broadcast = false;

  std::mutex mutex{};  // for these two, which are made on demand
  std::optional<std::string> json{};
  std::optional<ErrorRecord> error{};
};

namespace {

// `compose` turns the pool and the script's brief into a Submission.
template <typename Compose>
tp_status submit(tp_pool* pool, const char* script, const char* options, tp_task** task,
                 tp_error** error, const Compose& compose) {
  return guarded(error, [&] {
    tp_task*& out = output(task, "task");
    std::unique_ptr<tp_task, decltype(&tp_task_free)> made(new tp_task{pool_of(pool)},
                                                           tp_task_free);
    try {
      const auto brief =
          Brief::of(made->pool->prepare(&require(script, "script"), text_or_empty(options), ""));
      const options::TaskOptions& asked = brief->script->options;
      if (brief->rules.streams || asked.progress)
        throw Error(TP_INVALID, "the options \"stream\" and \"progress\" need a tp_queue");
      if (asked.output || asked.logs)
        throw Error(TP_INVALID, "the options \"output\" and \"logs\" need a tp_queue");
      made->is_broadcast = asked.broadcast;
      Submission submission = compose(*made->pool, brief);
      if (made->pool->submit(made->inbox, 0, std::move(submission), Manner::Submit) == TP_PENDING) {
        made->pool->wait_for_room(made->inbox, kNever);
      }
    } catch (const Error& refusal) {
      if (refusal.status != TP_LOAD_FAILED) throw;
      made->inbox.events.push_back({0, TP_EVENT_RESULT, failure(refusal)});
    }
    out = made.release();
  });
}

// `read` gets the outcome, if that is a result.
template <typename Read>
tp_status read_result(tp_task* task, tp_error** error, const Read& read) {
  const Outcome* outcome = require(task, "task").outcome(0ns);
  if (!outcome) throw Error(TP_PENDING, "the task has not finished");
  if (outcome->status != TP_OK) return report(*outcome, error);
  read(*outcome);
  return TP_OK;
}

std::string_view bytes_in(const Outcome& result) {
  const msgpack::object_handle value = unpack_value(result.data.bytes());
  if (value->type != msgpack::type::BIN && value->type != msgpack::type::STR)
    throw Error(TP_BAD_VALUE, "the result is neither bytes nor text; read it with tp_task_json");
  return value->as<std::string_view>();
}

}  // namespace

tp_status tp_submit(tp_pool* pool, const char* script, const char* arg, const char* options,
                    tp_task** task, tp_error** error) {
  return submit(pool, script, options, task, error, [&](Pool& target, const auto& brief) {
    return target.compose(brief, nullptr, TP_FORMAT_JSON, arg ? arg : "null");
  });
}

tp_status tp_submit_bytes(tp_pool* pool, const char* script, const void* data, uint64_t size,
                          const char* options, tp_task** task, tp_error** error) {
  return submit(pool, script, options, task, error, [&](Pool& target, const auto& brief) {
    const int64_t limit = target.sizing().max_value_size;
    require_size("arg", size, limit);
    StringStream head;
    msgpack::packer(head).pack_bin(size);
    Request request{Draft(target.heap(), limit)};
    request.draft.append(head.bytes);
    return target.compose(brief, &request, TP_FORMAT_MSGPACK, bytes(data, size));
  });
}

tp_status tp_wait(tp_task* task, int64_t timeout_ms) {
  return guarded(nullptr, [&] {
    const Outcome* outcome = require(task, "task").outcome(from_timeout_ms(timeout_ms));
    return outcome ? outcome->status : tp_status{TP_PENDING};
  });
}

tp_status tp_task_json(tp_task* task, const char** json, tp_error** error) {
  return guarded(error, [&] {
    const char*& out = output(json, "json");
    return read_result(task, error, [&](const Outcome&) {
      const std::lock_guard lock(task->mutex);
      if (!task->json) task->json = task->result_json();
      out = task->json->c_str();
    });
  });
}

tp_status tp_task_bytes(tp_task* task, const void** data, uint64_t* size, tp_error** error) {
  return guarded(error, [&] {
    store_bytes(data, size, {});
    return read_result(task, error,
                       [&](const Outcome& result) { store_bytes(data, size, bytes_in(result)); });
  });
}

const tp_error* tp_task_error(tp_task* task) {
  return or_else<const tp_error*>(nullptr, [&]() -> const tp_error* {
    const Outcome* outcome = require(task, "task").outcome(0ns);
    if (!outcome || outcome->status == TP_OK) return nullptr;
    const std::lock_guard lock(task->mutex);
    if (!task->error) task->error = read_error_record(outcome->status, outcome->data.bytes());
    return as_error(&*task->error);
  });
}

int32_t tp_task_cancel(tp_task* task) {
  return or_else(false,
                 [&] { return usable(require(task, "task").pool).cancel(task->inbox, 0, true); });
}

void tp_task_free(tp_task* task) {
  if (task && guarded(nullptr, [&] { usable(task->pool).leave(task->inbox, false); }) == TP_OK)
    delete task;
}
