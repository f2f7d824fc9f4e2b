// A task, and the queue that tasks wait in.
#pragma once

#include <boost/intrusive/list.hpp>
#include <optional>
#include <string>

#include "base/time.hpp"
#include "scheduler/heap.hpp"

namespace polypool::sched {

inline constexpr Nanos kDefaultGrace = 200ms;

struct Client;
struct Kind;
struct Worker;

// A task's options, which many tasks may have in common.
struct Rules {
  Kind* kind = nullptr;
  int32_t priority = 0;
  int32_t retries = 0;
  Nanos timeout = kNever;
  Nanos queue_timeout = kNever;
  Nanos grace = kDefaultGrace;
  std::optional<std::string> key{};
  bool streams = false;
  bool benches = true;  // it may wait on a busy worker
};

using Hook =
    boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>>;

// One call; or a batch, which is many that lie side by side. Whenever one item of a batch needs a
// fate of its own, the batch is split first.
struct Task : Hook {
  // Each place is one list or queue, and a task is in exactly one.
  enum class Place : uint8_t { Doorway, Queue, BehindKey, Parked, OverQuota, Worker };

  const Rules* rules = nullptr;
  Client* client = nullptr;
  Worker* worker = nullptr;
  uint64_t order = 0;
  Nanos submitted{};
  uint32_t place_in_queue = kNotInHeap;
  uint32_t place_in_timers = kNotInHeap;
  uint32_t home = 0;   // the serial of its key's worker when it got the key, or see `bound`
  uint16_t items = 1;  // that have not finished
  Place place = Place::Queue;
  uint8_t depth = 0;
  uint8_t deaths = 0;
  bool claimed : 1 = false;  // known to be, whole; a worker may have claimed it without our knowing
  bool ended : 1 = false;    // its owner was told, though it may still be running
  bool holds_key : 1 = false;
  bool pinned : 1 = false;     // to the worker that its key lives on
  bool bound : 1 = false;      // to its home: it is discarded if that worker takes no more
  bool repeatable : 1 = true;  // false once a stream has sent an item
  bool paused : 1 = false;     // a stream that waits for its consumer
  bool has_lent : 1 = false;   // its slot, while it was paused
  bool overdue : 1 = false;    // it was stopped, and its grace has run out
  bool interrupted : 1 = false;
};

using TaskList = boost::intrusive::list<Task>;

// The highest priority first, and the oldest among equals. Nearly all tasks arrive in that order,
// or come back at the front, and those stay in a plain list.
class TaskQueue {
 public:
  static bool precedes(const Task& a, const Task& b) { return rank(a) < rank(b); }

  bool empty() const { return in_order_.empty() && others_.empty(); }

  Task& front() {
    if (others_.empty()) return in_order_.front();
    if (in_order_.empty() || others_.top_key() < rank(in_order_.front())) return others_.top();
    return in_order_.front();
  }

  void push(Task& task) {
    if (in_order_.empty() || precedes(in_order_.back(), task)) {
      in_order_.push_back(task);
    } else if (precedes(task, in_order_.front())) {
      in_order_.push_front(task);
    } else {
      others_.push(rank(task), task);
    }
  }

  void erase(Task& task) {
    if (task.place_in_queue != kNotInHeap) return others_.erase(task);
    in_order_.erase(in_order_.iterator_to(task));
  }

  void for_each(const auto& visit) {
    for (Task& task : in_order_) visit(task);
    others_.for_each(visit);
  }

 private:
  // One number, which compares without a branch: the inverted priority above the order.
  __extension__ using Rank = unsigned __int128;

  static Rank rank(const Task& task) {
    return Rank(int64_t{INT32_MAX} - task.rules->priority) << 64 | task.order;
  }

  TaskList in_order_;
  MinHeap<Rank, Task, &Task::place_in_queue> others_;
};

}  // namespace polypool::sched
