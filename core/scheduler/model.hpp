// What the scheduler decides about. The pool derives from Task, Worker and Kind to attach
// payloads, channels and commands, which the scheduler never sees.
#pragma once

#include <boost/intrusive/list.hpp>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/time.hpp"

namespace polypool::sched {

inline constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();
inline constexpr Nanos kDefaultGrace = 200ms;

// Tasks that may wait in a worker's own queue: enough to hide a wake-up of the host.
inline constexpr int kPrefetch = 128;
inline constexpr int kMaxConcurrency = 1024;
inline constexpr int kMaxNesting = 8;

inline constexpr const char* kClosedEarly = "the pool was closed before the task finished";

enum class Policy : uint8_t { NotDiscard, Abort, Discard, DiscardOldest, Wait, CallerRun };

struct Limits {
  int64_t core_workers = 1;
  int64_t max_workers = 1;
  int64_t min_workers = 0;
  int64_t expand_at = kUnlimited;
  int64_t max_work = kUnlimited;
  int64_t max_tasks_per_worker = kUnlimited;
  Policy policy = Policy::NotDiscard;
  Nanos max_idle_time = 60s;

  bool operator==(const Limits&) const = default;
};

struct Worker;
struct Client;
struct Task;

// Workers that can stand in for each other: one interpreter in one environment.
struct Kind {
  size_t concurrency = 1;
  int false_starts = 0;                         // deaths in a row before any work
  Nanos no_start_until{};                       // set when a start fails beside working peers
  std::unordered_map<uint16_t, Worker*> homes;  // by key bucket
};

// What the tasks of one prepared script have in common.
struct Rules {
  Kind* kind = nullptr;
  int32_t priority = 0;
  int32_t retries = 0;
  Nanos timeout = kNever;
  Nanos queue_timeout = kNever;
  Nanos grace = kDefaultGrace;
  std::optional<std::string> key{};
};

using Timers = std::multimap<Nanos, Task*>;
using Hook =
    boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>>;

struct Task : Hook {
  // Each place is one list, and a task is in exactly one.
  enum class Place : uint8_t { Doorway, Queue, BehindKey, Parked, Worker };

  const Rules* rules = nullptr;
  Client* client = nullptr;
  Worker* worker = nullptr;
  uint64_t order = 0;
  Nanos submitted{};
  Nanos started = kNever;  // known only for a task with a timeout
  std::optional<Timers::iterator> timer;
  Place place = Place::Queue;
  uint8_t depth = 0;
  uint8_t deaths = 0;
  bool claimed = false;  // known to be; a worker may have claimed it without our knowing
  bool ended = false;    // its owner was told, though it may still be running
  bool holds_key = false;
  bool repeatable = true;  // false once a stream has sent an item
};

using TaskList = boost::intrusive::list<Task>;

// A submitter that gets its fair share. A private pool has one.
struct Client : Hook {
  std::map<int32_t, TaskList, std::greater<>> queues;   // by priority
  std::unordered_map<std::string, TaskList> busy_keys;  // and the tasks that wait for each
  TaskList doorway;                                     // waiting for room
  Worker* parent = nullptr;                             // if it is a task of this same pool
  int64_t queued = 0;
  int64_t load = 0;   // admitted tasks
  uint64_t turn = 0;  // when it last got a slot
  bool uses_priority = false;
};

struct Worker {
  enum class State : uint8_t { Starting, Ready, Retiring, Killed };

  Kind* kind = nullptr;
  State state = State::Starting;
  TaskList tasks;   // in its channel or running, in the order offered
  TaskList parked;  // keyed tasks that wait for this very worker

  bool holds_slot = false;
  Worker* lender = nullptr;    // whose slot it holds
  Worker* borrower = nullptr;  // who holds its slot
  Client* tenant = nullptr;    // the only client whose tasks may queue here
  Nanos lease_end{};           // from then on, the tenant gives way to other clients

  Nanos active_at{};  // when it last finished a task, or left idleness
  Nanos exit_by = kNever;
  int64_t finished = 0;
  int stopping = 0;    // tasks that were asked to stop
  bool spent = false;  // takes nothing more, and retires when it is empty

  bool alive() const { return state == State::Starting || state == State::Ready; }
};

}  // namespace polypool::sched
