// Which task goes to which worker.
//
// Clients take turns, and each offers only the head of its queue: a head that cannot be placed
// holds up the tasks behind it, which keeps order and starves no language. A task takes a free
// slot if there is one. Otherwise it may queue on a busy worker, from where it is recalled as soon
// as it could do better: a slot is free, a higher priority or another client waits, or the worker
// is slow.
#include <algorithm>

#include "scheduler/scheduler.hpp"

namespace polypool::sched {
namespace {

// Keys are hashed, so that remembering their workers takes bounded memory.
uint16_t bucket(const std::string& key) { return std::hash<std::string>()(key) % 4096; }

Task& head(Client& client) {
  auto level = client.queues.begin();
  if (level->second.empty()) ++level;
  return level->second.front();
}

bool has_recallable(const Worker& worker, size_t keep) {
  return worker.tasks.size() > keep && !worker.tasks.back().claimed &&
         !worker.tasks.back().rules->key;
}

}  // namespace

void Scheduler::dispatch() {
  admit_from_doorway();
  if (parked_ > 0) resume_parked();
  serve_clients();
  // Each round fills a slot, unless a full channel refuses; the bound is for that case.
  for (int64_t round = 0; round <= slots() && rebalance(); ++round) serve_clients();

  const auto has_waiting = [](const Worker* worker) {
    return worker->tasks.size() > worker->kind->concurrency;
  };
  if (extra_slots_ > 0 && rotation_.empty() && std::ranges::none_of(workers_, has_waiting)) {
    extra_slots_ = std::max<int64_t>(0, slots_in_use_ - limits_.core_workers);
  }
  if (open_tasks() > 0) {
    wake_by(now_ + kTick);
  } else if (closing_) {
    for (Worker* worker : workers_) retire(*worker);
  }
}

void Scheduler::serve_clients() {
  for (auto client = rotation_.begin(); client != rotation_.end();) {
    if (place(head(*client), client != rotation_.begin()) == Placement::Moved) {
      client = rotation_.begin();
    } else {
      if (clients_.size() > 1) end_leases_for(*client);
      ++client;
    }
  }
}

Scheduler::Placement Scheduler::place(Task& task, bool behind_another_client) {
  Kind& kind = *task.rules->kind;
  if (task.client->uses_priority) {
    if (const auto placement = place_by_priority(task)) return *placement;
  }
  if (task.rules->key) {
    if (const auto placement = place_by_key(task)) return *placement;
  }
  Worker* worker = nullptr;
  if (has_slot_for(*task.client)) {
    worker = idle_worker(kind);
    if (!worker && now_ >= kind.no_start_until) worker = &start(kind);
  }
  if (!worker) worker = least_loaded(task, behind_another_client);
  return worker && offer(*worker, task) ? Placement::Moved : Placement::Blocked;
}

// Keeps the tasks that a client has queued on workers at one priority, its highest.
std::optional<Scheduler::Placement> Scheduler::place_by_priority(Task& task) {
  std::optional<Placement> placement;
  for (Worker* worker : workers_) {
    const size_t running = worker->kind->concurrency;
    if (worker->tenant != task.client || !has_recallable(*worker, running)) continue;
    const int32_t queued = worker->tasks.back().rules->priority;
    if (queued == task.rules->priority) continue;
    if (queued > task.rules->priority && !has_slot_for(*task.client)) return Placement::Blocked;
    recall(*worker, running);
    placement = Placement::Moved;
  }
  return placement;
}

// One task of a key is in play at a time, on the worker that had the key before.
std::optional<Scheduler::Placement> Scheduler::place_by_key(Task& task) {
  Client& client = *task.client;
  const std::string& key = *task.rules->key;
  // Stepping aside would let later tasks pass, and a single slot promises order.
  if (limits_.max_workers == 1 && task.rules->kind->concurrency == 1 && !has_slot_for(client)) {
    return Placement::Blocked;
  }
  if (!task.holds_key) {
    const auto [waiting, is_free] = client.busy_keys.try_emplace(key);
    if (!is_free) {
      unlink(task);
      task.place = Task::Place::BehindKey;
      waiting->second.push_back(task);
      return Placement::Moved;
    }
    task.holds_key = true;
  }

  const auto& homes = task.rules->kind->homes;
  const auto found = homes.find(bucket(key));
  if (found == homes.end() || found->second->spent) return std::nullopt;
  Worker& home = *found->second;
  if (!home.holds_slot) {
    return has_slot_for(client) && offer(home, task) ? Placement::Moved : Placement::Blocked;
  }
  // That worker may be waiting for this very task, so a child goes elsewhere.
  if (client.parent) return std::nullopt;
  unlink(task);
  task.place = Task::Place::Parked;
  task.worker = &home;
  home.parked.push_back(task);
  ++parked_;
  resume_parked();
  return Placement::Moved;
}

void Scheduler::resume_parked() {
  for (Worker* worker : workers_) {
    while (!worker->parked.empty() && takes_tasks(*worker) &&
           worker->tasks.size() < worker->kind->concurrency &&
           offer(*worker, worker->parked.front())) {
    }
  }
}

bool Scheduler::takes_tasks(const Worker& worker) const {
  return worker.alive() && !worker.spent && worker.stopping == 0 && !worker.borrower &&
         worker.finished + std::ssize(worker.tasks) < limits_.max_tasks_per_worker;
}

Worker* Scheduler::least_loaded(const Task& task, bool behind_another_client) const {
  const Kind& kind = *task.rules->kind;
  const bool contended = rotation_.size() > 1;
  Worker* best = nullptr;
  size_t best_load = kind.concurrency + kPrefetch;
  for (Worker* worker : workers_) {
    const size_t load = worker->tasks.size();
    if (load >= best_load || worker->kind != &kind || !worker->holds_slot) continue;
    if (!takes_tasks(*worker) || !worker->parked.empty() || worker == task.client->parent) continue;
    const bool leased = worker->tenant == task.client && (!contended || now_ < worker->lease_end);
    const bool fits = load < kind.concurrency
                          ? leased || (!behind_another_client && !worker->lender)
                          : leased && worker->state == Worker::State::Ready &&
                                now_ - worker->active_at < kTick && !task.rules->key &&
                                !worker->tasks.back().rules->key;
    if (!fits) continue;
    best = worker;
    best_load = load;
  }
  return best;
}

bool Scheduler::offer(Worker& worker, Task& task) {
  if (!driver_.offer(worker, task)) return false;
  Client& client = *task.client;
  const bool is_turn = worker.tasks.size() < worker.kind->concurrency;
  unlink(task);
  task.place = Task::Place::Worker;
  task.worker = &worker;
  worker.tasks.push_back(task);
  watch_deadlines(task);
  if (task.rules->key) worker.kind->homes[bucket(*task.rules->key)] = &worker;
  if (!worker.holds_slot) take_slot(worker, client);
  if (is_turn) {
    worker.tenant = &client;
    worker.lease_end = now_ + kLease;
    worker.active_at = now_;
    client.turn = ++turns_;
    if (client.queued > 0)
      rotation_.splice(rotation_.end(), rotation_, rotation_.iterator_to(client));
  }
  return true;
}

// `client` is waiting, so other clients stop queueing tasks on workers when their leases end.
void Scheduler::end_leases_for(const Client& client) {
  for (Worker* worker : workers_) {
    if (worker->tenant == &client || !has_recallable(*worker, worker->kind->concurrency)) continue;
    if (now_ < worker->lease_end) {
      wake_by(worker->lease_end);
    } else {
      recall(*worker, worker->kind->concurrency);
    }
  }
}

// With a slot free and the queue empty, takes work from the worker that has most waiting.
bool Scheduler::rebalance() {
  if (!rotation_.empty() || slots_in_use_ >= slots() || load_ == 0) return false;
  Worker* busiest = nullptr;
  for (Worker* worker : workers_) {
    const bool starting = worker->state == Worker::State::Starting;
    if (!has_recallable(*worker, starting ? 0 : 1)) continue;
    const Worker* idle = idle_worker(*worker->kind);
    if (starting && idle && idle->state == Worker::State::Ready) return recall(*worker, 0), true;
    if (worker->tasks.size() == 1 || (!idle && now_ < worker->kind->no_start_until)) continue;
    if (!busiest || worker->tasks.size() > busiest->tasks.size()) busiest = worker;
  }
  if (!busiest) return false;
  // A worker that has claimed everything is now known to have, so the next round skips it.
  recall(*busiest, busiest->tasks.size() / 2);
  return !rotation_.empty() || rebalance();
}

// Workers claim in order, so going from the back, the first claimed task ends the search.
void Scheduler::recall(Worker& worker, size_t keep) {
  if (!has_recallable(worker, keep)) return;
  while (has_recallable(worker, keep) && withdraw(worker.tasks.back())) {
    Task& task = worker.tasks.back();
    unlink(task);
    enqueue(task);
  }
  settle(worker);
}

// Keyed tasks too. They find their way back if the worker is still their home.
void Scheduler::recall_everything(Worker& worker) {
  for (TaskList* tasks : {&worker.parked, &worker.tasks}) {
    while (!tasks->empty() && withdraw(tasks->back())) {
      Task& task = tasks->back();
      unlink(task);
      enqueue(task);
    }
  }
  settle(worker);
}

}  // namespace polypool::sched
