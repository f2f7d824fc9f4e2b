// Scripts that only a few workers may load. Such a script has kinds of its own, which share a
// quota.
//
// A task for which the quota has no worker steps aside, so that it holds up no other script. When
// there is a vacancy, the first of each line goes back to its place in the queue.
#include <algorithm>

#include "scheduler/scheduler.hpp"

namespace polypool::sched {
namespace {

using Vacancy = Worker::Vacancy;

constexpr Nanos kLeastTenure = 2s;

// A task whose kind has no worker must not hold up one whose kind has.
std::pair<const Client*, const Kind*> line_of(const Task& task) {
  return {task.client, task.rules->kind};
}

bool is_leaving(const Worker* worker) { return worker->spent || !worker->alive(); }

bool has_vacancy(const Quota& quota) {
  const auto is_vacant = [](const Worker* worker) {
    return worker->vacancy == Vacancy::Idle || worker->vacancy == Vacancy::Seat;
  };
  return !quota.is_full() || std::ranges::any_of(quota.holders, is_vacant);
}

// A worker may work for as long as it took to load, or two kinds would do nothing but load in turn.
Nanos end_of_tenure(const Worker& worker) {
  if (worker.first_result_at == kNever) return kNever;
  const Nanos loading = worker.first_result_at - worker.started_at;
  return worker.first_result_at + std::max(loading, kLeastTenure);
}

}  // namespace

void Scheduler::set_limit(Quota& quota, int64_t limit) {
  quota.limit = limit;
  int64_t staying = 0;
  for (Worker* holder : quota.holders) {
    if (is_leaving(holder) || ++staying <= limit) continue;
    holder->evicted = true;
    wear_out(*holder);
  }
}

bool Scheduler::steps_aside_for_quota(Task& task, bool behind_another_client) {
  const Kind& kind = *task.rules->kind;
  Quota& quota = *kind.quota;
  const auto others = quota.waiting.find(line_of(task));
  const bool is_next =
      others == quota.waiting.end() || TaskQueue::precedes(task, others->second.front());
  const bool has_worker =
      !kind.idle.empty() || can_start(kind) || worker_with_seat(task, behind_another_client);
  if (is_next && has_worker) return false;

  if (quota.waiting.empty()) full_quotas_.push_back(&quota);
  unlink(task);
  task.place = Task::Place::OverQuota;
  quota.waiting[line_of(task)].push(task);
  return true;
}

void Scheduler::leave_quota(Task& task) {
  Quota& quota = *task.rules->kind->quota;
  const auto tasks = quota.waiting.find(line_of(task));
  tasks->second.erase(task);
  if (tasks->second.empty()) quota.waiting.erase(tasks);
  if (quota.waiting.empty()) std::erase(full_quotas_, &quota);
}

// For as long as that starts tasks.
void Scheduler::serve_quotas() {
  for (uint64_t turns = turns_ - 1; std::exchange(turns, turns_) != turns_;) {
    bool has_released = false;
    for (Quota* quota : std::vector(full_quotas_)) has_released |= release_from(*quota);
    if (has_released) serve_clients();
  }
}

// True if any task went back to the queue.
bool Scheduler::release_from(Quota& quota) {
  std::vector<Task*> firsts;
  firsts.reserve(quota.waiting.size());
  for (auto& [line, tasks] : quota.waiting) firsts.push_back(&tasks.front());
  for (const Task* task : firsts) evict_for(*task);
  if (!has_vacancy(quota)) return false;
  for (Task* task : firsts) requeue(*task);
  return true;
}

// Other kinds may hold the whole quota, such as the old version's during a deploy.
void Scheduler::evict_for(const Task& task) {
  const Kind& kind = *task.rules->kind;
  const Quota& quota = *kind.quota;
  const bool is_full = quota.is_full();
  if (kind.alive > 0 || !is_full || std::ranges::any_of(quota.holders, is_leaving)) return;
  for (Worker* holder : quota.holders) {
    const bool is_unused = holder->tasks.empty() && now_ - holder->active_at >= kTick;
    const bool has_had_its_turn = now_ >= end_of_tenure(*holder);
    if (!is_unused && !has_had_its_turn) continue;
    holder->evicted = true;
    return wear_out(*holder);
  }
}

}  // namespace polypool::sched
