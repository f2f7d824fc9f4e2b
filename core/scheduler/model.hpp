// What the scheduler decides about. The pool derives from Task, Worker and Kind to attach
// payloads, channels and commands, which the scheduler never sees.
//
// Nothing is searched for. A worker is on a list for each thing that it is good for, and
// Scheduler::index keeps those lists true.
#pragma once

#include <limits>
#include <map>
#include <memory>
#include <unordered_map>

#include "scheduler/homes.hpp"
#include "scheduler/task.hpp"

namespace polypool::sched {

inline constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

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

using WorkerHook =
    boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

struct Worker {
  enum class State : uint8_t { Starting, Ready, Retiring, Killed };
  // What it could be given now. Each but the first is a list.
  enum class Vacancy : uint8_t {
    None,
    Idle,   // a task that brings a slot
    Seat,   // a task to run beside its others
    Bench,  // a task of its tenant, to wait in its channel
  };

  bool alive() const { return state == State::Starting || state == State::Ready; }

  Kind* kind = nullptr;
  uint32_t serial = 0;
  State state = State::Starting;
  TaskList tasks;                       // in its channel or running, in the order offered
  int64_t items = 0;                    // of those tasks
  std::map<Client*, TaskQueue> parked;  // keyed tasks that wait for this very worker

  Vacancy vacancy = Vacancy::None;
  WorkerHook vacancy_hook;
  WorkerHook stock_hook;  // in its tenant's `stocked`
  WorkerHook rob_hook;    // it may hold a task that another worker could start sooner
  WorkerHook pause_hook;  // it holds a slot for nothing but paused streams

  bool holds_slot = false;
  Worker* lender = nullptr;    // whose slot it holds
  Worker* borrower = nullptr;  // who holds its slot
  Client* tenant = nullptr;    // the only client whose tasks may queue here
  Nanos lease_end{};           // from then on, the tenant gives way to other clients
  int in_a_row = 0;            // tasks that it got since another had its turn at the bench

  size_t paused = 0;  // streams
  Nanos paused_at{};
  Nanos slot_wanted_at = kNever;  // first, in this pause
  Client* lends_for = nullptr;    // it gave up its slot while this client's streams are paused

  Nanos started_at{};
  Nanos first_result_at = kNever;
  Nanos active_at{};  // when it last finished a task, or left idleness
  Nanos exit_by = kNever;
  int64_t finished = 0;
  uint64_t last_new_key = 0;  // when it got one, in turns
  size_t stopping = 0;        // tasks that were asked to stop
  bool spent = false;         // takes nothing more, and retires when it is empty
  bool evicted = false;       // it is spent so that its quota has room for another kind
  bool on_trial = false;      // takes nothing yet
  bool interruptible = false;

  bool refused = false;        // its last offer, for lack of room
  uint64_t ignored_offer = 0;  // the order of a task that it has a seat for, but has not claimed
  Nanos ignoring_since = kNever;
  Nanos deaf_at = kNever;    // while it is in doubt: it gets no tasks, and is killed then
  bool owes_answer = false;  // to a roll call
};

template <WorkerHook Worker::* kHook>
using WorkerList =
    boost::intrusive::list<Worker, boost::intrusive::member_hook<Worker, WorkerHook, kHook>,
                           boost::intrusive::constant_time_size<false>>;
using Vacancies = WorkerList<&Worker::vacancy_hook>;

// A limit on the workers of some kinds, which all load the same script.
struct Quota {
  bool is_full() const { return std::ssize(holders) >= limit; }

  int64_t limit = 1;
  std::vector<Worker*> holders;  // until they have exited, and their memory is free
  std::map<std::pair<const Client*, const Kind*>, TaskQueue> waiting;
};

// Workers that can stand in for each other: one interpreter in one environment.
struct Kind {
  size_t concurrency = 1;
  int clients = 0;         // that may submit to it
  int false_starts = 0;    // deaths in a row before any work
  Nanos no_start_until{};  // set when a start fails beside working peers
  Homes homes;
  std::shared_ptr<Quota> quota;

  int64_t alive = 0;
  int64_t busy = 0;  // workers that hold a slot
  Vacancies idle;    // those that still start, then the ready ones, the latest to work last
  Vacancies with_seat;

  Nanos pace = 1ms;       // the run time of its latest tasks
  Nanos stalled_until{};  // until then, its tasks do not count as quick
};

// A submitter that gets its fair share. A private pool has one.
struct Client : Hook {
  TaskQueue calls;
  TaskQueue streams;  // apart, since too many paused ones hold up only these
  std::unordered_map<std::string, TaskList> busy_keys;  // and the tasks that wait for each
  TaskList doorway;                                     // waiting for room

  std::map<const Kind*, Vacancies> benches;
  WorkerList<&Worker::stock_hook> stocked;  // workers where its tasks or items wait
  int32_t stocked_priority = 0;             // of all those tasks
  uint64_t unstocked_in = 0;                // a dispatch in which none of its tasks may queue

  // How many more tasks it may put on benches. After a recall for a higher priority it must earn
  // that again by finishing tasks, so that recalls never cost more than the work itself.
  int64_t bench_credit = kUnlimited / 2;

  Worker* parent = nullptr;  // if it is a task of this same pool
  int64_t load = 0;          // admitted items
  int64_t lending = 0;       // workers whose slot its paused streams gave up
  uint64_t turn = 0;         // when it last got a slot
  bool in_rotation = false;
  bool held = false;  // it does not read its results
};

}  // namespace polypool::sched
