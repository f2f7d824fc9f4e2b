// What the pool's own thread does for both kinds of pool.
#include <algorithm>

#include "batch/map.hpp"
#include "pool/pool.hpp"

namespace polypool {
namespace {

// The longest that an item waits for its batch to fill.
constexpr Nanos kOpenBatch = 1ms;

}  // namespace

Nanos Pool::trim_heap() {
  if (!heap_->holds_memory()) return kNever;
  if (const Nanos now = os::now(); now >= trim_at_) {
    heap_->trim(now);
    trim_at_ = now + Heap::kTrimAfter;
  }
  return trim_at_;
}

void Pool::give_back_memory() {
  alarm_->plug({});
  heap_->close();
  flush_trace();
}

Nanos Pool::keep_time(Lock& lock) {
  const Nanos now = os::now();
  const Nanos flush_due = flush_open_batches(lock, now);
  return std::min(
      {flush_due, cancel_unread_streams(now), trace_ ? trace_->keep_time(now) : kNever});
}

void Pool::watch_open_batches() {
  if (!watches_batches_.load() && !watches_batches_.exchange(true)) alarm_->ring();
}

// A caller may be stuck in its input, with items that it has added. The watch goes on for as long
// as batches are open, so that a flood does not ring for each.
Nanos Pool::flush_open_batches(Lock& lock, Nanos now) {
  if (!watches_batches_) return kNever;
  if (now < flush_at_) return flush_at_;
  watches_batches_ = false;
  bool has_open = false;
  for (batch::Map* map : maps_) has_open |= map->flush_if_stale(lock);
  if (!has_open) return kNever;
  watches_batches_ = true;
  return flush_at_ = now + kOpenBatch;
}

Nanos Pool::cancel_unread_streams(Nanos now) {
  if (closing_since_ == kNever) return kNever;
  Nanos next = kNever;
  for (const auto& [job, paused_at] : std::unordered_map(paused_streams_)) {
    const Nanos due = std::max(paused_at, closing_since_) + kUnreadStream;
    if (due > now) {
      next = std::min(next, due);
    } else {
      stop(*job, true, failure(TP_CANCELLED, "the pool was closed, and nobody read the stream"));
      next = now;  // for the pump that must follow
    }
  }
  return next;
}

void Pool::tend_maps() {
  if (!std::exchange(maps_need_tending_, false)) return;
  for (batch::Map* map : maps_) map->drop_unwanted();
}

}  // namespace polypool
