#include "worker/session.hpp"

#include <polypool_worker.h>
#include <unistd.h>

#include <cstdio>

#include "os/socket.hpp"
#include "value/json.hpp"
#include "value/outcome.hpp"
#include "value/size.hpp"

namespace polypool::worker {

using channel::Header;

Session::Session(Invitation invitation)
    : bell_(std::move(invitation.bell)),
      channel_(channel::Channel::Side::Far, std::move(invitation.memory),
               std::move(invitation.socket), bell_.get()) {
  channel_.poll();
  const Header* header = channel_.peek();
  if (!header || header->type != kConfig)
    throw Error(TP_INVALID, "this worker has joined its pool already");
  concurrency_ = header->entry;
  value_limit_ = static_cast<int64_t>(header->first);
  retire_memory_ = static_cast<int64_t>(header->second);
  config_ = channel_.payload();
  channel_.consume();
  if (retire_memory_ != INT64_MAX) gauge_.emplace(getpid());
}

int32_t Session::next(int64_t timeout_ms) {
  int32_t found = look();
  if (found != TP_NEXT_NOTHING || timeout_ms == 0) return spinner_.served(1), found;
  const auto finds_something = [&] { return (found = look()) != TP_NEXT_NOTHING; };
  const bool can_take = (std::lock_guard(mutex_), !is_full());
  if (can_take && spinner_.spin(finds_something)) return found;
  if (timeout_ms == TP_SPIN) return listen_and_look();

  const Nanos deadline = after(os::now(), from_timeout_ms(timeout_ms));
  while ((found = listen_and_look()) == TP_NEXT_NOTHING && os::wait_readable(socket(), deadline)) {
    if (!os::silence(socket())) return TP_NEXT_EXIT;
    if (finds_something()) break;
  }
  return found;
}

int32_t Session::listen_and_look() {
  {
    const std::lock_guard lock(mutex_);
    channel_.listen(channel::kNotices | (is_full() ? 0U : channel::kFrames));
  }
  const int32_t found = look();
  const std::lock_guard lock(mutex_);
  if (found == TP_NEXT_NOTHING && std::exchange(worked_since_sleep_, false))
    channel_.wake(channel::kDry);
  return found;
}

int32_t Session::look() {
  const std::lock_guard lock(mutex_);
  release_argument();
  const channel::Layout& shared = channel_.shared();
  const uint32_t notices =
      shared.notices.load(std::memory_order_acquire);  // pairs with Link::notice()
  if (hung_up_ || (running_ == 0 && shared.quit.load(std::memory_order_relaxed)))
    return TP_NEXT_EXIT;
  if (std::exchange(seen_notices_, notices) != notices && running_ > 0) return TP_NEXT_NOTICE;
  while (!is_full()) {
    const Header* header = channel_.peek();
    if (!header && channel_.poll()) header = channel_.peek();
    if (!header) break;
    worked_since_sleep_ = true;
    if (take(*header)) {
      channel_.stop_listening();
      return TP_NEXT_JOB;
    }
    channel_.consume();
  }
  return TP_NEXT_NOTHING;
}

// True if the frame is a job, and now ours.
bool Session::take(const Header& header) {
  if (header.type == kDefine) {
    const std::string_view text = channel_.payload();
    Entry& entry = entries_[header.entry];
    entry.path = text.substr(0, header.first);
    if (header.flags & kNamed) entry.name = text.substr(header.first);
    return false;
  }
  if (header.type == kGo) {
    write({.type = kReady});
    channel_.flush();
    return false;
  }
  if (header.seat >= channel::kSeats) throw channel::Corrupt("a task has no seat");
  if (header.seat >= jobs_.size()) jobs_.resize(header.seat + 1);
  const bool loaded = entries_.at(header.entry).loaded;
  if (!channel_.claim()) return false;

  jobs_[header.seat] = {.active = true, .flags = header.flags, .entry = header.entry};
  ++running_;
  claim_ = {header.seat, header.entry, 0, header.format, {}};
  if (header.type == kPreload) claim_.flags |= TP_JOB_LOAD_ONLY;
  if (header.flags & kStreams) claim_.flags |= TP_JOB_STREAM;
  if (!loaded) claim_.flags |= TP_JOB_FIRST;
  try {
    claim_.argument = channel_.payload();
  } catch (const Error& error) {
    return end(header.seat, error.status, TP_FORMAT_MSGPACK, failure(error).data), false;
  }
  if (loaded) start_clock(header.seat);
  return holds_argument_ = true;
}

void Session::release_argument() {
  if (std::exchange(holds_argument_, false)) channel_.consume();
}

const Session::Entry* Session::entry(int32_t number) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(number);
  return found == entries_.end() ? nullptr : &found->second;
}

Session::Running* Session::running(int32_t job) {
  return job >= 0 && job < std::ssize(jobs_) && jobs_[job].active ? &jobs_[job] : nullptr;
}

// The pool is not woken for this: it looks when the task could first be overdue.
void Session::start_clock(uint32_t job) {
  const Nanos now = jobs_[job].began = os::now();
  if (jobs_[job].flags & kTimed) {
    write({.type = kStarted, .seat = job, .first = static_cast<uint64_t>(now.count())});
  }
}

void Session::begin(int32_t job) {
  const std::lock_guard lock(mutex_);
  const Running* state = running(job);
  if (!state || state->began != 0ns) return;
  entries_.at(state->entry).loaded = true;
  start_clock(job);
}

bool Session::cancelled(int32_t job) const {
  return job >= 0 && job < static_cast<int32_t>(channel::kSeats) &&
         channel_.shared().seats[job].stop.load(std::memory_order_relaxed) != 0;
}

tp_status Session::wait_room(int32_t job, int64_t timeout_ms) {
  tp_status status = TP_PENDING;
  const auto decided = [&] {
    const std::lock_guard lock(mutex_);
    const Running* state = running(job);
    if (!state || hung_up_ || cancelled(job)) return status = TP_CANCELLED, true;
    const uint32_t acked = channel_.shared().seats[job].acked.load(std::memory_order_relaxed);
    if (state->items - acked < kStreamWindow) status = TP_OK;
    return status == TP_OK;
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
void Session::write(const Header& header, std::string_view payload) {
  for (Nanos pause = 10us; !hung_up_ && !channel_.write(header, payload);
       pause = std::min(2 * pause, Nanos(1ms))) {
    channel_.flush();
    if (pause == 20us) os::ring(socket());
    hung_up_ = os::wait_hang_up(socket(), pause);
  }
}

void Session::write_value(Header header, const char* name, int32_t format, std::string_view data) {
  if (format < 0 || format > UINT8_MAX)
    throw Error(TP_BAD_VALUE, "unknown format " + std::to_string(format));
  const int64_t limit =
      header.status == TP_OK ? value_limit_ : std::max(value_limit_, kErrorAllowance);
  require_size(name, data.size(), limit);
  if (format == TP_FORMAT_JSON)
    return write_value(header, name, TP_FORMAT_MSGPACK, json_to_msgpack(data, name));
  header.format = static_cast<uint8_t>(format);
  write(header, data);
}

void Session::send(int32_t job, int32_t type, int32_t format, std::string_view data) {
  const std::lock_guard lock(mutex_);
  Running* state = running(job);
  const auto seat = static_cast<uint32_t>(job);
  if (!state) throw Error(TP_INVALID, "the task has finished");
  if (type == TP_EVENT_PROGRESS) {
    if (state->flags & kReports)
      write_value({.type = kProgress, .seat = seat}, "progress", format, data);
  } else if (type != TP_EVENT_ITEM || !(state->flags & kStreams)) {
    throw Error(TP_INVALID, "this task was not submitted as a stream, so it cannot send items");
  } else if (state->items - channel_.shared().seats[seat].acked.load() >= kStreamWindow) {
    throw Error(TP_INVALID, "the stream has no room; call tp_job_wait_room first");
  } else {
    write_value({.type = kItem, .seat = seat}, "item", format, data);
    ++state->items;
  }
  channel_.flush();
}

void Session::finish(int32_t job, tp_status status, int32_t format, std::string_view data) {
  fflush(stdout);
  const std::lock_guard lock(mutex_);
  const Running* state = running(job);
  if (!state) return;
  if (status != TP_LOAD_FAILED) return end(job, status, format, data);
  const std::string record =
      format == TP_FORMAT_JSON ? json_to_msgpack(data, "error") : std::string(data);
  const std::string message = "cannot load " + entries_.at(state->entry).path + ": " +
                              summary(read_error_record(status, record));
  end(job, status, TP_FORMAT_MSGPACK, failure(status, message, {.cause = record}).data);
}

void Session::end(uint32_t job, tp_status status, int32_t format, std::string_view data) {
  Running& state = jobs_[job];
  const Nanos now = os::now();
  const bool is_task = job != kPreloadSeat;
  spent_ |= is_task && gauge_ && gauge_->resident_bytes() > retire_memory_;
  Header header{.type = is_task ? kResult : kLoaded,
                .status = static_cast<uint8_t>(is_result_status(status) ? status : TP_SCRIPT_ERROR),
                .flags = static_cast<uint8_t>(spent_ ? kRetiring : 0),
                .seat = job,
                .first = static_cast<uint64_t>((state.began == 0ns ? now : state.began).count()),
                .second = static_cast<uint64_t>(now.count())};
  try {
    write_value(header, status == TP_OK ? "result" : "the script's error", format, data);
  } catch (const std::exception&) {
    const Outcome outcome = failure(current_error());
    header.status = static_cast<uint8_t>(outcome.status);
    write(header, outcome.data);
  }
  // Only now, since the result may be the argument itself.
  if (claim_.job == job) release_argument();
  state.active = false;
  --running_;
  worked_since_sleep_ = true;
  channel_.flush();
}

void Session::last_words(std::string_view record) {
  const std::lock_guard lock(mutex_);
  if (std::ssize(record) <= kErrorAllowance) write({.type = kLastWords}, record);
}

}  // namespace polypool::worker
