// Tasks with a key. One of them is in play at a time, on the worker where the key first ran. A
// bound task, which is part of a broadcast, is given its worker instead.
//
// A task whose worker is busy steps aside and parks there, and holds no slot. When the worker has a
// seat again, the task goes back to its place in the queue. So it gets its turn by the same
// priority and fairness as any other.
#include <algorithm>

#include "scheduler/scheduler.hpp"

namespace polypool::sched {

using Vacancy = Worker::Vacancy;

// Nothing if the task may go to any worker.
std::optional<Scheduler::Placement> Scheduler::place_by_key(Task& task,
                                                            bool behind_another_client) {
  Client& client = *task.client;
  // Stepping aside would let later tasks pass, and a single slot promises order.
  if (limits_.max_workers == 1 && task.rules->kind->concurrency == 1 && !has_slot_for(client))
    return Placement::Blocked;
  if (!take_key(task)) return Placement::Moved;

  Worker* home = home_with(task.home);
  // That worker may be waiting for this very task, so a child goes elsewhere.
  if (home && client.parent && !home->tasks.empty()) home = nullptr;
  task.pinned = home != nullptr;
  if (!home) return std::nullopt;
  return place_at_home(task, *home, behind_another_client);
}

Scheduler::Placement Scheduler::place_bound(Task& task, bool behind_another_client) {
  if (Worker* home = home_with(task.home)) return place_at_home(task, *home, behind_another_client);
  // One whose stream has long been paused must not go on later without it.
  const auto passed_over = by_serial_.find(task.home);
  if (passed_over != by_serial_.end()) wear_out(*passed_over->second);
  drop(task, failure(TP_DISCARDED, "its worker takes no more tasks"));
  return Placement::Moved;
}

Scheduler::Placement Scheduler::place_at_home(Task& task, Worker& home,
                                              bool behind_another_client) {
  Client& client = *task.client;
  const Vacancy vacancy = vacancy_of(home);
  if (vacancy == Vacancy::Idle && !has_slot_for(client)) return Placement::Blocked;
  if (vacancy == Vacancy::Seat && !may_seat(home, task, behind_another_client))
    return Placement::Blocked;
  const auto is_younger = [&](auto& parked) {
    return parked.first == &client && TaskQueue::precedes(task, parked.second.front());
  };
  const bool has_place = vacancy == Vacancy::Bench
                             ? may_bench(home, task) && std::ranges::all_of(home.parked, is_younger)
                             : vacancy != Vacancy::None;
  if (!has_place) {
    park(task, home);
    return Placement::Moved;
  }
  return offer(home, task) ? Placement::Moved : Placement::Blocked;
}

// False if another task has it. This one then waits behind that.
bool Scheduler::take_key(Task& task) {
  if (task.holds_key) return true;
  const auto [waiting, is_free] = task.client->busy_keys.try_emplace(*task.rules->key);
  task.holds_key = is_free;
  if (is_free) {
    task.home = task.rules->kind->homes.find(*task.rules->key);
    return true;
  }
  unlink(task);
  task.place = Task::Place::BehindKey;
  waiting->second.push_back(task);
  return false;
}

void Scheduler::pass_key_on(Task& task) {
  const auto key = task.client->busy_keys.find(*task.rules->key);
  if (key->second.empty()) {
    task.client->busy_keys.erase(key);
    return;
  }
  Task& next = key->second.front();
  next.holds_key = true;
  next.home = next.rules->kind->homes.find(*next.rules->key);
  requeue(next);
}

// Null unless that worker can still be one.
Worker* Scheduler::home_with(uint32_t serial) const {
  const auto found = serial == 0 ? by_serial_.end() : by_serial_.find(serial);
  if (found == by_serial_.end()) return nullptr;
  Worker* home = found->second;
  const bool is_lost = home->paused > 0 && home->paused >= home->tasks.size() &&
                       vacancy_of(*home) != Vacancy::Seat && now_ - home->paused_at >= kKeyPatience;
  return home->spent || is_lost ? nullptr : home;
}

void Scheduler::note_home(const Task& task, Worker& worker) {
  Homes& homes = worker.kind->homes;
  // A child may only have visited, and another client may have housed the same key meanwhile.
  if (!task.pinned && home_with(homes.find(*task.rules->key))) return;
  homes.note(*task.rules->key, worker.serial);
}

// Of the few that have been idle longest, the one whose last new key is oldest.
Worker* Scheduler::worker_for_new_key(Kind& kind) const {
  constexpr int kCandidates = 8;
  Worker* best = &kind.idle.back();
  int seen = 0;
  for (Worker& worker : kind.idle) {
    if (worker.last_new_key < best->last_new_key) best = &worker;
    if (++seen == kCandidates) break;
  }
  return best;
}

void Scheduler::park(Task& task, Worker& home) {
  const Client* tenant = home.tenant;
  unlink(task);
  task.place = Task::Place::Parked;
  task.worker = &home;
  home.parked[task.client].push(task);
  // It waits for the running task, and not for another client's bench.
  if (tenant != task.client && home.stock_hook.is_linked()) recall_waiting(home);
}

// Sends back the first `most` of each client.
void Scheduler::unpark(Worker& worker, int most) {
  for (auto next = worker.parked.begin(); next != worker.parked.end();) {
    Client* client = next->first;
    ++next;
    for (int left = most; left > 0 && worker.parked.contains(client); --left)
      requeue(worker.parked.at(client).front());
  }
}

}  // namespace polypool::sched
