#include "call.hpp"

#include <cstring>

namespace polypool::native {
namespace {

const char* or_null(const char* json) { return json ? json : "null"; }

}  // namespace

template <typename Body>
bool Call::attempt(const Body& body) {
  try {
    body();
    return true;
  } catch (Failure& failure) {
    if (!failure_) failure_ = std::move(failure);
    return false;
  }
}

Call::Call(const Job& job, const Argument& argument) : tp_call{}, job_(job) {
  json = argument.json().c_str();
  buffers = argument.buffers().data();
  buffer_count = argument.buffers().size();
  return_json = [](tp_call* call, const char* text) {
    of(call).keep_result(TP_FORMAT_JSON, "", or_null(text), std::strlen(or_null(text)));
  };
  return_bytes = [](tp_call* call, const void* data, uint64_t size) {
    of(call).keep_bytes(data, size);
  };
  fail = [](tp_call* call, const char* message) {
    if (of(call).result_format_ || of(call).failure_) return;
    of(call).failure_ = {TP_SCRIPT_ERROR, message ? message : "the function failed"};
  };
  cancelled = [](tp_call* call) {
    return tp_job_cancelled(of(call).job_.worker, of(call).job_.number);
  };
  emit = [](tp_call* call, const char* text) -> int32_t {
    const bool has_room = tp_job_wait_room(of(call).job_.worker, of(call).job_.number, -1) == TP_OK;
    return has_room && of(call).send(TP_EVENT_ITEM, text);
  };
  progress = [](tp_call* call, const char* text) { of(call).send(TP_EVENT_PROGRESS, text); };
  context = [](tp_call* call) { return of(call).read_context(); };
  id = [](tp_call* call) { return tp_job_id(of(call).job_.worker, of(call).job_.number); };
}

void Call::run(Function function) {
  try {
    function(this);
  } catch (const std::exception& error) {
    throw Failure{TP_SCRIPT_ERROR, error.what()};
  } catch (...) {
    throw Failure{TP_SCRIPT_ERROR, "the function threw something that is no std::exception"};
  }
  if (failure_) throw Failure(*failure_);
}

void Call::post_result() {
  if (!result_format_) return_json(this, nullptr);
  tp_job_post(job_.worker, job_.number, TP_EVENT_RESULT, job_.draft, *result_format_, nullptr, 0,
              nullptr);
}

void Call::keep_result(int32_t format, std::string_view head, const void* data, uint64_t size) {
  if (result_format_) return;
  result_format_ = format;
  attempt([&] {
    checked(tp_draft_append, job_.draft, head.data(), head.size());
    checked(tp_draft_append, job_.draft, data, size);
  });
}

void Call::keep_bytes(const void* data, uint64_t size) {
  msgpack::sbuffer head(8);
  msgpack::packer(head).pack_bin(size);
  keep_result(TP_FORMAT_MSGPACK, {head.data(), head.size()}, data, size);
}

bool Call::send(int32_t type, const char* text) {
  return attempt([&] {
    checked(tp_job_send, job_.worker, job_.number, type, TP_FORMAT_JSON, or_null(text),
            std::strlen(or_null(text)));
  });
}

const char* Call::read_context() {
  if (!context_.empty()) return context_.c_str();
  const void* data = nullptr;
  uint64_t size = 0;
  tp_job_context(job_.worker, job_.number, &data, &size);
  context_ = "{}";
  if (size > 0)
    attempt([&] { context_ = json_of({static_cast<const char*>(data), size}, "context"); });
  return context_.c_str();
}

}  // namespace polypool::native
