#include "worker/desk.hpp"

#include <polypool_worker.h>

#include "os/fd.hpp"
#include "value/json.hpp"
#include "value/size.hpp"
#include "worker/protocol.hpp"

namespace polypool::worker {
namespace {

// With this much unread, a caller gets no large progress messages.
constexpr size_t kMostUnread = 32 << 20;

static_assert(int{TP_STEP_NOTHING} == TP_NEXT_NOTHING && int{TP_STEP_NOTICE} == TP_NEXT_NOTICE &&
              int{TP_STEP_EXIT} == TP_NEXT_EXIT);

int32_t step_to_call(const Desk::Claim& claim) {
  return claim.flags & TP_JOB_STREAM ? TP_STEP_STREAM : TP_STEP_CALL;
}

}  // namespace

int32_t Desk::step(int64_t timeout_ms) {
  if (waiting_count_.load(std::memory_order_relaxed) > 0) {
    if (const int32_t call = call_loaded_job()) return call;
  }
  const int32_t found = next(timeout_ms);
  if (found != TP_NEXT_JOB) return found;
  return claim_.flags & TP_JOB_FIRST ? start_loading() : step_to_call(claim_);
}

int32_t Desk::start_loading() {
  const bool is_small = claim_.argument.size() <= kSmallPayload;
  const std::lock_guard lock(waiting_mutex_);
  loading_[claim_.job] = {claim_, std::string(is_small ? claim_.argument : "")};
  ++waiting_count_;
  return claim_.flags & TP_JOB_LOAD_ONLY ? TP_STEP_PRELOAD : TP_STEP_LOAD;
}

void Desk::loaded(int32_t job) {
  if (forked()) return;
  std::unique_lock lock(waiting_mutex_);
  const auto found = loading_.find(job);
  if (found == loading_.end()) return;
  if (found->second.claim.flags & TP_JOB_LOAD_ONLY) {
    lock.unlock();
    return finish(job, TP_OK, {TP_FORMAT_MSGPACK, kNil});
  }
  loaded_.push_back(std::move(found->second));
  loading_.erase(found);
}

int32_t Desk::call_loaded_job() {
  {
    const std::lock_guard lock(waiting_mutex_);
    if (loaded_.empty()) return TP_STEP_NOTHING;
    called_ = std::move(loaded_.front());
    loaded_.pop_front();
    --waiting_count_;
  }
  claim_ = called_.claim;
  if (claim_.argument.size() <= kSmallPayload) claim_.argument = called_.argument;
  begin(static_cast<int32_t>(claim_.job));
  return step_to_call(claim_);
}

bool Desk::is_loading(int32_t job) {
  const std::lock_guard lock(waiting_mutex_);
  return loading_.contains(job);
}

// A large value is copied here, outside every lock.
Outcome Desk::pack(const char* name, tp_status status, const Value& value) {
  if (value.format < 0 || value.format > UINT8_MAX)
    throw Error(TP_BAD_VALUE, "unknown format " + std::to_string(value.format));
  const int64_t limit = status == TP_OK ? value_limit_ : std::max(value_limit_, kErrorAllowance);
  const size_t drafted = value.draft ? value.draft->size() : 0;
  require_size(name, drafted + value.bytes.size(), limit);
  Payload data = drafted > 0 ? value.draft->finish(value.bytes) : heap_->copy(value.bytes);
  if (value.format != TP_FORMAT_JSON)
    return {status, static_cast<uint8_t>(value.format), std::move(data)};
  return pack(name, status, {TP_FORMAT_MSGPACK, json_to_msgpack(data.bytes(), name)});
}

void Desk::send(int32_t job, int32_t event, const Value& value) {
  const bool is_item = event == TP_EVENT_ITEM;
  if (!is_item && event != TP_EVENT_PROGRESS && event != TP_EVENT_LOG)
    throw Error(TP_INVALID, "a job cannot send this type of event");
  if (forked()) return;
  if (!wants(job, event)) {
    if (!is_item) return;
    throw Error(TP_INVALID, "this task was not submitted as a stream, so it cannot send items");
  }
  const char* name = event == TP_EVENT_LOG ? "log" : "progress";
  Outcome message = pack(is_item ? "item" : name, TP_OK, value);
  const bool is_large_progress = event == TP_EVENT_PROGRESS && message.data.block();
  if (is_large_progress && heap_->bytes_on_loan() > kMostUnread) return;
  deliver_message(job, static_cast<uint8_t>(event), std::move(message));
}

void Desk::print(int32_t job, int descriptor, std::string_view bytes) {
  const uint8_t event = descriptor == 1 ? TP_EVENT_STDOUT : TP_EVENT_STDERR;
  try {
    while (prints_in_messages_ && !forked() && !bytes.empty() && wants(job, event)) {
      const std::string_view part = bytes.substr(0, kSmallPayload);
      deliver_message(job, event, {TP_OK, 0, std::string(part)});
      bytes.remove_prefix(part.size());
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has finished, so nobody listens
  }
  if (!bytes.empty()) os::write_whole(descriptor, bytes);
}

Outcome Desk::load_failure(int32_t job, const Outcome& cause) {
  const std::string_view record = cause.data.bytes();
  const std::string message =
      "cannot load " + script_of(job) + ": " + summary(read_error_record(TP_LOAD_FAILED, record));
  const Outcome whole = failure(TP_LOAD_FAILED, message, {.cause = record});
  return pack("the script's error", TP_LOAD_FAILED, {TP_FORMAT_MSGPACK, whole.data.bytes()});
}

void Desk::finish(int32_t job, tp_status status, const Value& value) {
  os::flush_stdout();
  if (forked()) return;
  if (!is_result_status(status)) status = TP_SCRIPT_ERROR;
  Outcome result;
  try {
    result = pack(status == TP_OK ? "result" : "the script's error", status, value);
    if (status == TP_LOAD_FAILED) result = load_failure(job, result);
  } catch (const std::exception&) {
    result = failure(current_error());
  }
  if (waiting_count_.load(std::memory_order_relaxed) > 0) {
    const std::lock_guard lock(waiting_mutex_);
    waiting_count_ -= loading_.erase(job);
    waiting_count_ -= std::erase_if(loaded_, [&](const Waiting& other) {
      return static_cast<int32_t>(other.claim.job) == job;
    });
  }
  deliver_result(job, std::move(result));
}

void Desk::raise(int32_t job, const ErrorRecord& error) {
  if (forked()) return;
  tp_status status = error.status == TP_OK ? TP_SCRIPT_ERROR : error.status;
  if (status == TP_SCRIPT_ERROR && is_loading(job)) status = TP_LOAD_FAILED;
  // A load failure quotes the record, so that must leave room.
  const int64_t room = std::max(value_limit_, kErrorAllowance) / (status == TP_LOAD_FAILED ? 3 : 1);
  finish(job, status, {TP_FORMAT_MSGPACK, write_error_record(error, room)});
}

}  // namespace polypool::worker
