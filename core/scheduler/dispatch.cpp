// Which task goes to which worker.
//
// Clients take turns, and each offers only the head of its queue: a head that cannot be placed
// holds up the tasks behind it, which keeps order and starves no language. A task takes a free
// slot if there is one, or else a free seat. Otherwise it may wait on a busy worker's bench, from
// where it is recalled as soon as it could do better.
#include <algorithm>

#include "scheduler/scheduler.hpp"

namespace polypool::sched {
namespace {

using Vacancy = Worker::Vacancy;

// A task this quick costs less than waking a worker for it.
constexpr Nanos kQuick = 20us;
// Quick tasks go to one bench in runs, so that one wake-up serves many.
constexpr int kQuickRun = 32;
// A worker gets as much of a batch as it runs in this time.
constexpr Nanos kPortion = 1ms;
constexpr int64_t kPortionsOnWorker = 8;
// As many results as a worker's ring holds, with a batch to spare.
constexpr int64_t kMostItemsOnWorker = 3072;

// Items that overlap need a seat each, and a limit on a worker's tasks counts each.
uint16_t portion_for(const Kind& kind, const Limits& limits) {
  if (kind.concurrency > 1 || limits.max_tasks_per_worker != kUnlimited) return 1;
  const int64_t items = kPortion / std::max(kind.pace, 1ns);
  return static_cast<uint16_t>(std::clamp<int64_t>(items, 1, UINT16_MAX));
}

}  // namespace

void Scheduler::dispatch() {
  ++dispatches_;
  do {
    admit_from_doorway();
    if (!full_quotas_.empty()) serve_quotas();
    serve_clients();
  } while (lend_a_slot());
  // Each round fills a slot, unless a full channel refuses; the bound is for that case.
  for (int64_t round = 0; round <= slots() && rebalance(); ++round) serve_clients();
  if (clients_.size() > 1 && !rotation_.empty()) end_leases();

  if (extra_slots_ > 0 && rotation_.empty() && stocked_ == 0)
    extra_slots_ = std::clamp<int64_t>(slots_in_use_ - limits_.core_workers, 0, extra_slots_);
  if (open_tasks() > 0) {
    sweep_by(now_ + kTick);
  } else if (closing_) {
    for (Worker* worker : workers_) retire(*worker);
  }
}

// Null if none of its tasks may start now.
Task* Scheduler::head(Client& client) const {
  if (client.held) return nullptr;
  Task* call = client.calls.empty() ? nullptr : &client.calls.front();
  if (client.streams.empty() || client.lending >= most_lending()) return call;
  Task& stream = client.streams.front();
  return call && TaskQueue::precedes(*call, stream) ? call : &stream;
}

void Scheduler::update_rotation(Client& client) {
  const bool has_head = head(client) != nullptr;
  if (std::exchange(client.in_rotation, has_head) == has_head) return;
  if (has_head) {
    const auto served_later = [&](const Client& other) { return other.turn > client.turn; };
    rotation_.insert(std::ranges::find_if(rotation_, served_later), client);
  } else {
    rotation_.erase(rotation_.iterator_to(client));
  }
}

void Scheduler::serve_clients() {
  for (auto client = rotation_.begin(); client != rotation_.end();) {
    const Placement placement = place(*head(*client), client != rotation_.begin());
    client = placement == Placement::Moved ? rotation_.begin() : std::next(client);
  }
}

Scheduler::Placement Scheduler::place(Task& task, bool behind_another_client) {
  if (const auto placement = place_by_priority(task)) return *placement;
  if (task.rules->key) {
    if (const auto placement = place_by_key(task, behind_another_client)) return *placement;
  }
  if (task.bound) return place_bound(task, behind_another_client);
  if (task.rules->kind->quota && steps_aside_for_quota(task, behind_another_client))
    return Placement::Moved;
  const bool has_slot = has_slot_for(*task.client);
  Worker* worker = has_slot && is_crowded(*task.rules->kind) ? worker_with_bench(task) : nullptr;
  if (!worker && has_slot) worker = worker_for_slot(task);
  if (!worker) worker = worker_with_seat(task, behind_another_client);
  if (!worker) worker = worker_with_bench(task);
  return worker && offer(*worker, task) ? Placement::Moved : Placement::Blocked;
}

// Keeps the tasks that a client has waiting on workers at one priority, its highest.
std::optional<Scheduler::Placement> Scheduler::place_by_priority(Task& task) {
  Client& client = *task.client;
  if (client.stocked.empty() || task.rules->priority == client.stocked_priority)
    return std::nullopt;
  if (task.rules->priority < client.stocked_priority) {
    if (!has_slot_for(client) && task.rules->kind->with_seat.empty()) return Placement::Blocked;
    // The vacancy is theirs first. They must not go straight back to a bench.
    client.unstocked_in = dispatches_;
  }
  if (task.rules->priority > client.stocked_priority) client.bench_credit = 0;
  recall_waiting(client.stocked.front());
  return Placement::Moved;
}

// The one that worked last is the likeliest to be awake, and lets the others grow old and exit.
Worker* Scheduler::worker_for_slot(const Task& task) {
  Kind& kind = *task.rules->kind;
  if (kind.idle.empty()) return can_start(kind) ? &start(kind) : nullptr;
  if (!task.rules->key) return &kind.idle.back();
  // A key stays where it first runs, so keys that come at a quiet time must spread too.
  Worker* worker = worker_for_new_key(kind);
  const bool needs_more = worker->last_new_key != 0 && kind.alive < limits_.core_workers;
  return needs_more && can_start(kind) ? &start(kind) : worker;
}

Worker* Scheduler::worker_with_seat(const Task& task, bool behind_another_client) const {
  // Few are passed over: a parent, or the workers that another client has just got.
  for (Worker& worker : task.rules->kind->with_seat) {
    if (may_seat(worker, task, behind_another_client)) return &worker;
  }
  return nullptr;
}

// A worker that will not do is taken off the list, until something happens to it.
Worker* Scheduler::worker_with_bench(const Task& task) {
  if (!task.rules->benches) return nullptr;
  Vacancies& bench = task.client->benches[task.rules->kind];
  while (!bench.empty()) {
    Worker& worker = bench.front();
    if (worker.parked.empty() && may_bench(worker, task)) return &worker;
    bench.pop_front();
    worker.vacancy = Vacancy::None;
  }
  return nullptr;
}

bool Scheduler::is_leased(const Worker& worker, const Client& client) const {
  return worker.tenant == &client && (rotation_.size() <= 1 || now_ < worker.lease_end);
}

bool Scheduler::may_seat(const Worker& worker, const Task& task, bool behind_another_client) const {
  if (&worker == task.client->parent) return false;
  return is_leased(worker, *task.client) || (!behind_another_client && !worker.lender);
}

bool Scheduler::may_bench(const Worker& worker, const Task& task) const {
  const Client& client = *task.client;
  if (!task.rules->benches || !is_leased(worker, client) || &worker == client.parent) return false;
  if (client.unstocked_in == dispatches_ || client.bench_credit <= 0 || worker.refused)
    return false;
  // Behind a slow task, it would only have to be recalled.
  if (now_ - worker.active_at >= kTick) return false;
  // Nor is it worth it for a priority that has no run of tasks.
  if (worker.tasks.back().rules->priority != task.rules->priority) return false;
  if (task.items == 1) return true;
  const int64_t portion = std::min(task.items, portion_for(*worker.kind, limits_));
  return worker.items + portion <=
         std::min(kMostItemsOnWorker, kPortionsOnWorker * portion + kPrefetch);
}

// With every CPU busy, another worker would add only the cost of waking it.
bool Scheduler::is_crowded(const Kind& kind) const {
  return kind.busy >= cpus_ && kind.pace < kQuick && now_ >= kind.stalled_until;
}

bool Scheduler::offer(Worker& worker, Task& task) {
  if (task.items > 1) split(task, portion_for(*worker.kind, limits_));
  worker.refused = !driver_.offer(worker, task);
  if (worker.refused) return false;
  unlink(task);
  task.place = Task::Place::Worker;
  task.worker = &worker;
  worker.tasks.push_back(task);
  worker.items += task.items;
  watch_deadlines(task);
  if (!worker.holds_slot) take_slot(worker, *task.client);
  note_offer(worker, task);
  return true;
}

void Scheduler::note_offer(Worker& worker, Task& task) {
  Client& client = *task.client;
  Kind& kind = *worker.kind;
  const bool is_turn = worker.tasks.size() <= kind.concurrency;
  if (is_turn) {
    worker.tenant = &client;
    worker.lease_end = now_ + kLease;
    worker.active_at = now_;
    client.turn = ++turns_;
    if (client.in_rotation)
      rotation_.splice(rotation_.end(), rotation_, rotation_.iterator_to(client));
  }
  if (!is_turn) --client.bench_credit;
  if (task.rules->key && !task.pinned) worker.last_new_key = ++turns_;
  if ((!is_turn || task.items > 1) && !worker.stock_hook.is_linked()) {
    client.stocked.push_back(worker);
    client.stocked_priority = task.rules->priority;
    ++stocked_;
  }
  const bool may_wait = worker.items > 1 || worker.state == Worker::State::Starting;
  if (may_wait && !task.pinned && !worker.rob_hook.is_linked()) robbable_.push_back(worker);

  // It goes to the back of its list once it has more than the next.
  const bool ends_run = is_turn || kind.pace >= kQuick || ++worker.in_a_row >= kQuickRun;
  if (ends_run && (worker.vacancy == Vacancy::Seat || worker.vacancy == Vacancy::Bench)) {
    Vacancies& list = worker.vacancy == Vacancy::Seat ? kind.with_seat : client.benches[&kind];
    const auto next = std::next(list.iterator_to(worker));
    if (next != list.end() && next->items <= worker.items)
      list.splice(list.end(), list, list.iterator_to(worker));
    worker.in_a_row = 0;
  }
  settle(worker);
}

}  // namespace polypool::sched
