// One script over many items: their batching, window, order and stopping, for every host.
//
// Small items gather in an open batch, which has a mutex of its own so that adding one is cheap.
// The pool's mutex guards all else, and is taken first.
#pragma once

#include <map>

#include "base/brief_mutex.hpp"
#include "batch/list.hpp"
#include "batch/window.hpp"
#include "pool/pool.hpp"

namespace polypool::batch {

class Map {
 public:
  struct Settings {
    bool ordered = true;
    bool settles = false;
    int64_t window = 0;  // 0: found as it goes
    int64_t batch = 0;
  };

  Map(std::shared_ptr<Pool> pool, Inbox& inbox, uint64_t tag, std::shared_ptr<const Brief> brief,
      const Settings& settings);
  Map(const Map&) = delete;

  // For the one thread that uses it. See polypool.h.
  Pool& pool() const { return *pool_; }
  int64_t room(int64_t given);
  tp_status add(Request* request, int32_t format, std::string_view data);
  void add_failure(Outcome failure);
  void end();
  // Call it before this is destroyed.
  void leave(bool cancel_running);

  // For the pool, which holds its lock.
  void flush(Pool::Lock& lock);
  void flush_for(Pool::Lock& lock, const Inbox& drained) {
    if (inbox_ == &drained) flush(lock);
  }
  // Flushes a batch that was open last time too. True if one has been open since.
  bool flush_if_stale(Pool::Lock& lock);
  void receive(Event event);
  void drop_unwanted();
  // Nobody wants its outcomes any more.
  void let_go();

 private:
  struct OpenBatch {
    std::string list;
    uint16_t items = 0;
    Segments shares;
  };

  void append(const Item& item, const Segments& shares);
  void flush_and_pump();
  tp_status submit(Pool::Lock& lock, Submission submission);
  void give_out(Event event);
  void finish_if_done();
  void require_open();

  const std::shared_ptr<Pool> pool_;
  const uint64_t tag_;
  const std::shared_ptr<const Brief> brief_;
  const Settings settings_;
  const size_t largest_item_;  // that joins a batch
  const bool makes_batches_;
  const int64_t largest_batch_;
  int64_t batch_size_;  // the adding thread's

  BriefMutex open_mutex_;  // for these three
  OpenBatch open_;
  uint64_t opened_ = 0;  // batches
  uint64_t opened_when_seen_ = 0;

  // Written under the pool's lock, and read without it.
  std::atomic<bool> takes_items_{true};
  std::atomic<int64_t> unfinished_{0};

  Inbox* inbox_;  // null once it was let go, or has sent its last event
  Inbox* home_;   // null once its series has left
  std::shared_ptr<Series> series_;
  Window window_;
  uint64_t submitted_ = 0;
  uint64_t delivered_ = 0;
  uint64_t given_ = 0;
  std::map<uint64_t, Event> early_;  // by position: outcomes that wait for their turn
  int64_t early_items_ = 0;
  int64_t early_bytes_ = 0;
  bool awaits_room_ = false;
  std::optional<uint64_t> unwanted_from_;  // until those are dropped
  std::optional<Outcome> refusal_;         // why it takes no more
};

}  // namespace polypool::batch
