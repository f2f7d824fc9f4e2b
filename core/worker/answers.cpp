// What a worker sends back.
#include "os/socket.hpp"
#include "worker/session.hpp"
#include "worker/sources.hpp"

namespace polypool::worker {
namespace {

using channel::Header;
using std::memory_order_relaxed;

// A batch's results are in the ring at once, but its reader is woken only this often.
constexpr Nanos kFlushEvery = 500us;

}  // namespace

tp_status Session::room_for_item(int32_t job) {
  const std::lock_guard lock(mutex_);
  const Running* state = running(job);
  if (!state || hung_up_ || cancelled(job)) return TP_CANCELLED;
  const uint32_t acked = seat(job).acked.load(memory_order_relaxed);
  return state->items - acked < kStreamWindow ? TP_OK : TP_PENDING;
}

tp_status Session::wait_room(int32_t job, int64_t timeout_ms) {
  if (forked()) return TP_CANCELLED;
  tp_status status = TP_PENDING;
  const auto decided = [&] {
    status = room_for_item(job);
    return status != TP_PENDING;
  };
  if (decided() || timeout_ms == 0 || spinner_.spin(decided)) return status;
  const Nanos deadline = after(os::now(), from_timeout_ms(timeout_ms));
  for (;;) {
    channel_.listen(channel::kNotices);
    if (decided() || !os::wait_readable(socket(), deadline)) return status;
    if (!os::silence(socket())) return TP_CANCELLED;
  }
}

// The pool's thread empties the ring even while the host is busy, so the wait is short. It does
// not read the socket, whose rings may be for another thread.
void Session::write(const Header& header, const Payload& payload) {
  uint64_t loan = 0;
  for (Nanos pause = 10us; !hung_up_ && !channel_.write(header, payload, &loan);
       pause = std::min(2 * pause, Nanos(1ms))) {
    channel_.flush();
    if (pause == 20us) os::ring(socket());
    hung_up_ = os::wait_hang_up(socket(), pause);
  }
}

bool Session::wants(int32_t job, int32_t event) {
  const std::lock_guard lock(mutex_);
  const Running* state = running(job);
  if (!state) throw Error(TP_INVALID, "the task has finished");
  return state->flags & flag_for(event);
}

void Session::deliver_message(int32_t job, uint8_t event, Outcome message) {
  const bool is_item = event == TP_EVENT_ITEM;
  const std::lock_guard lock(mutex_);
  Running* state = running(job);
  if (!state) throw Error(TP_INVALID, "the task has finished");
  if (is_item && state->items - seat(job).acked.load() >= kStreamWindow)
    throw Error(TP_INVALID, "the stream has no room; call tp_job_wait_room first");
  write(Header::of(Message{static_cast<uint16_t>(job), event, message.format}), message.data);
  state->items += is_item;
  channel_.flush();
}

void Session::deliver_result(int32_t job, Outcome result) {
  const std::lock_guard lock(mutex_);
  if (running(job)) end(job, result);
  result = {};
  auto& holds_memory = channel_.shared().holds_memory;
  if (heap()->holds_memory() && !holds_memory.load(memory_order_relaxed)) holds_memory = 1;
}

std::string Session::script_of(int32_t job) {
  const std::lock_guard lock(mutex_);
  const Running* state = running(job);
  return state ? entries_.at(state->entry).path : "";
}

void Session::end(uint32_t job, const Outcome& result) {
  Running& state = jobs_[job];
  const Nanos now = os::now();
  spent_ |= job != kWarmupSeat && gauge_ && gauge_->above(retire_memory_);
  // No task may run without a setting that was to be replayed.
  spent_ |= job == kWarmupSeat && !(state.flags & Offer::kLoadOnly) && result.status != TP_OK;
  if (state.flags & Offer::kPrints && diversion_) diversion_->end();
  tell_sources();
  if (state.flags & Offer::kTimed) seat(job).began.store(0, memory_order_relaxed);
  // The pool must know before it reads the result, which may be the last that it hears.
  if (result.data.block()) channel_.shared().holds_memory = 1;
  const auto send = [&](const Outcome& outcome) {
    const Nanos began = state.began == 0ns ? now : state.began;
    write(Header::of(Result{began.count(), now.count(), static_cast<uint16_t>(job),
                            static_cast<uint8_t>(outcome.status), outcome.format, spent_}),
          outcome.data);
  };
  try {
    send(result);
  } catch (const std::exception&) {
    send(failure(current_error()));
  }
  if (argument_holder_ == job) release_argument();
  state.active = false;
  --running_;
  if (state.began == 0ns) note_loading();
  worked_since_sleep_ = true;

  batch_.last_end = now;
  const bool has_more = !batch_.rest.empty() && !spent_ && result.status == TP_OK;
  if (has_more && now - batch_.flushed_at < kFlushEvery) return;
  batch_.flushed_at = now;
  channel_.flush();
}

void Session::tell_sources() {
  if (!tracks_sources_) return;
  for (auto& [path, stamp] : take_new_sources()) write(Header::of(Source{stamp}), std::move(path));
}

void Session::give_back_memory() {
  auto& holds_memory = channel_.shared().holds_memory;
  if (!holds_memory.load(memory_order_relaxed)) return;
  heap()->trim(os::now());
  if (channel_.tell_gone_segments() && !heap()->holds_memory()) holds_memory = 0;
}

void Session::last_words(std::string_view record) {
  if (forked() || std::ssize(record) > kErrorAllowance) return;
  const Payload payload = heap()->copy(record);
  const std::lock_guard lock(mutex_);
  write(Header::of(LastWords()), payload);
}

void Session::interrupt_with(int signal) {
  const std::lock_guard lock(mutex_);
  write(Header::of(Interruptible{signal}));
  channel_.flush();
}

}  // namespace polypool::worker
