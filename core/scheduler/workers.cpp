// Slots, and the life of a worker.
//
// A worker holds a slot exactly while it has tasks; without one it stays warm. A task that has
// children in its own pool lends them its slot, so they can always run.
#include <algorithm>

#include "scheduler/scheduler.hpp"

namespace polypool::sched {
namespace {

using State = Worker::State;

// Idle workers for each slot: enough for every language to stay warm.
constexpr int64_t kIdlePerSlot = 4;
constexpr int64_t kIdleFloor = 8;
constexpr int kFalseStartsForgiven = 3;
constexpr Nanos kStartBackoff = 1s;

Worker* lender_for(const Client& client) {
  Worker* parent = client.parent;
  return parent && parent->holds_slot && !parent->borrower ? parent : nullptr;
}

bool is_idle(const Worker* worker) { return worker->state == State::Ready && !worker->holds_slot; }

}  // namespace

bool Scheduler::has_slot_for(const Client& client) const {
  return slots_in_use_ < slots() || lender_for(client);
}

void Scheduler::take_slot(Worker& worker, const Client& client) {
  worker.lender = lender_for(client);
  worker.holds_slot = true;
  ++slot_holders_;
  if (worker.lender) {
    worker.lender->borrower = &worker;
    recall(*worker.lender, 1);
  } else {
    ++slots_in_use_;
  }
}

// Called whenever a task has left the worker.
void Scheduler::settle(Worker& worker) {
  if (!worker.tasks.empty()) return;
  if (worker.spent && !worker.parked.empty()) return recall_everything(worker);
  if (!worker.parked.empty()) return;
  if (std::exchange(worker.holds_slot, false)) {
    --slot_holders_;
    Worker* lender = std::exchange(worker.lender, nullptr);
    Worker* borrower = std::exchange(worker.borrower, nullptr);
    if (lender) lender->borrower = borrower;
    if (borrower) borrower->lender = lender;
    if (!lender && !borrower) --slots_in_use_;
    worker.tenant = nullptr;
    worker.active_at = now_;
    wake_by(after(now_, limits_.max_idle_time));
  }
  if (worker.spent) retire(worker);
}

// The one that worked last is the likeliest to be awake, and lets the others grow old and exit.
Worker* Scheduler::idle_worker(const Kind& kind) const {
  const auto rank = [](const Worker* worker) {
    return std::pair{worker->state, worker->active_at};
  };
  Worker* best = nullptr;
  for (Worker* worker : workers_) {
    if (worker->kind != &kind || worker->holds_slot || !worker->alive()) continue;
    if (!best || rank(worker) > rank(best)) best = worker;
  }
  return best;
}

Worker& Scheduler::start(Kind& kind) {
  workers_.reserve(workers_.size() + 1);
  Worker& worker = driver_.start(kind);
  worker.kind = &kind;
  worker.active_at = now_;
  workers_.push_back(&worker);
  return worker;
}

void Scheduler::warm_up(Kind& kind) {
  const auto is_of_kind = [&](const Worker* worker) {
    return worker->kind == &kind && worker->alive();
  };
  while (!closing_ && std::ranges::count_if(workers_, is_of_kind) < limits_.core_workers)
    start(kind);
}

void Scheduler::ready(Worker& worker) {
  if (worker.state != State::Starting) return;
  worker.state = State::Ready;
  worker.active_at = now_;
  wake_by(now_ + std::min(kTick, limits_.max_idle_time));
}

void Scheduler::wear_out(Worker& worker) {
  worker.spent = true;
  recall_everything(worker);
}

void Scheduler::leave(Worker& worker, State state) {
  worker.state = state;
  std::erase_if(worker.kind->homes, [&](const auto& home) { return home.second == &worker; });
  recall_everything(worker);
}

void Scheduler::retire(Worker& worker) {
  if (!worker.alive()) return;
  leave(worker, State::Retiring);
  worker.exit_by = now_ + kExitTime;
  wake_by(worker.exit_by);
  driver_.retire(worker);
}

// The worker keeps its slot until it has really gone: a thread can take long.
void Scheduler::kill(Worker& worker) {
  if (worker.state == State::Killed) return;
  leave(worker, State::Killed);
  worker.exit_by = kNever;
  driver_.kill(worker);
}

void Scheduler::retire_idle_workers() {
  std::vector<Worker*> idle;
  std::ranges::copy_if(workers_, std::back_inserter(idle), is_idle);
  std::ranges::sort(idle, {}, &Worker::active_at);
  int64_t alive = std::ranges::count_if(workers_, &Worker::alive);
  int64_t too_many = std::ssize(idle) - std::max(kIdleFloor, kIdlePerSlot * limits_.max_workers);
  for (Worker* worker : idle) {
    if (alive-- <= limits_.min_workers) return;
    const Nanos expiry = after(worker->active_at, limits_.max_idle_time);
    if (too_many-- <= 0 && expiry > now_) return wake_by(expiry);
    retire(*worker);
  }
}

void Scheduler::exited(Worker& worker, const Exit& exit) {
  const bool unexpected = worker.alive() || exit.at_fault;
  leave(worker, State::Killed);
  const bool worked = worker.finished > 0 || !worker.tasks.empty();
  while (!worker.tasks.empty()) {
    Task& task = worker.tasks.front();
    if (!task.ended && task.repeatable && task.deaths < task.rules->retries) {
      ++task.deaths;
      unlink(task);
      enqueue(task);
    } else {
      end(task, exit.outcome);
      release(task);
    }
  }
  settle(worker);
  std::erase(workers_, &worker);
  for (Client* client : clients_) {
    if (client->parent == &worker) client->parent = nullptr;
  }
  if (unexpected && !worked) on_false_start(*worker.kind, exit);
}

// A worker died before it took any task. Starting it again and again would never end.
void Scheduler::on_false_start(Kind& kind, const Exit& exit) {
  if (exit.by_chance && ++kind.false_starts <= kFalseStartsForgiven) return;
  kind.false_starts = 0;
  const auto can_serve = [&](const Worker* peer) {
    return peer->kind == &kind && peer->state == State::Ready;
  };
  if (std::ranges::any_of(workers_, can_serve)) {
    kind.no_start_until = now_ + kStartBackoff;
    return;
  }
  for (Task* task : tasks_of(nullptr)) {
    if (task->rules->kind == &kind) drop(*task, exit.outcome);
  }
}

}  // namespace polypool::sched
