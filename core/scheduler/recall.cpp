// Taking back tasks that wait on a worker, as soon as they could do better: a slot is free, a
// higher priority or another client waits, or the worker is slow.
#include <algorithm>

#include "scheduler/scheduler.hpp"

namespace polypool::sched {

// A client is waiting, so the others give up their benches as their leases end.
void Scheduler::end_leases() {
  const Client* only_waiter = rotation_.size() == 1 ? &rotation_.front() : nullptr;
  for (Client* client : clients_) {
    while (client != only_waiter && !client->stocked.empty()) {
      Worker& worker = client->stocked.front();
      if (now_ < worker.lease_end) {
        dispatch_by(worker.lease_end);
        break;
      }
      recall_waiting(worker);
    }
  }
}

// With a slot free and the queue empty, takes work from the worker that has had some longest.
bool Scheduler::rebalance() {
  // Those that are passed over go to the back, so the next dispatch sees others.
  constexpr int kMostPassedOver = 8;
  if (!rotation_.empty() || slots_in_use_ >= slots()) return false;
  for (int passed = 0; passed < kMostPassedOver && !robbable_.empty();) {
    Worker& worker = robbable_.front();
    robbable_.pop_front();
    if (!is_worth_robbing(worker)) {
      robbable_.push_back(worker);
      ++passed;
    } else if (rob(worker)) {
      if (worker.items > 1) robbable_.push_back(worker);
      return true;
    }
  }
  return false;
}

bool Scheduler::is_worth_robbing(Worker& worker) {
  const Kind& kind = *worker.kind;
  if (worker.state == Worker::State::Starting && worker.items == 1)
    return !kind.idle.empty() && kind.idle.back().state == Worker::State::Ready;
  if (worker.items <= 1) return true;  // there is nothing, so it only leaves the list
  if (kind.idle.empty() && !can_start(kind)) return false;
  if (!is_crowded(kind)) return true;
  next_stall_check_ = std::min(next_stall_check_, now_ + kStall);
  return false;
}

// Takes up to half. False if there was nothing to take.
bool Scheduler::rob(Worker& worker) {
  if (worker.tasks.empty()) return false;
  Task& first = worker.tasks.front();
  bool took = false;
  size_t wanted = (worker.tasks.size() + 1) / 2;
  for (Task* task = &worker.tasks.back(); task != &first && wanted > 0;) {
    Task& taken = *std::exchange(task, &*std::prev(worker.tasks.iterator_to(*task)));
    if (taken.pinned) continue;
    const uint16_t items = taken.items;
    if (!withdraw(taken)) {
      took |= taken.items < items;
      break;  // workers claim in order
    }
    requeue(taken);
    took = true;
    --wanted;
  }
  if (!took) took = split(first, (first.items + 1) / 2);
  // A new key has chosen this worker in order to spread out.
  const bool only_starts = worker.state == Worker::State::Starting && worker.items == 1;
  if (!took && only_starts && !first.rules->key && !first.bound && withdraw(first)) {
    requeue(first);
    took = true;
  }
  settle(worker);
  return took;
}

// Leaves it only what it runs, or is about to.
void Scheduler::recall_waiting(Worker& worker) {
  recall(worker, worker.kind->concurrency);
  if (!worker.tasks.empty()) split(worker.tasks.back(), 1);
  if (worker.stock_hook.is_linked()) {
    worker.stock_hook.unlink();
    --stocked_;
  }
  settle(worker);
}

// Parked tasks too. They find their way back if the worker is still their home.
void Scheduler::recall_everything(Worker& worker) {
  unpark(worker, INT32_MAX);
  recall(worker, 0);
  recall_waiting(worker);
}

// Workers claim in order, so going from the back, the first claimed task ends the search.
void Scheduler::recall(Worker& worker, size_t keep) {
  while (worker.tasks.size() > keep && withdraw(worker.tasks.back())) requeue(worker.tasks.back());
}

// Tasks wait beside free slots only because they seemed quick.
void Scheduler::look_for_stalls() {
  next_stall_check_ = kNever;
  for (Worker& worker : robbable_) {
    if (worker.items > 1 && now_ - worker.active_at >= kStall)
      worker.kind->stalled_until = now_ + kStall;
  }
}

}  // namespace polypool::sched
