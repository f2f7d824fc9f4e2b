// Ending a task early: deadlines, cancels and closing.
#include <algorithm>
#include <ranges>

#include "scheduler/scheduler.hpp"

namespace polypool::sched {
namespace {

// Even a time of zero waits for the next round, which first learns what has finished.
Nanos at_least_a_round(Nanos time) { return std::max(time, Nanos(1)); }

}  // namespace

bool Scheduler::drop(Task& task, Outcome outcome) {
  if (task.ended) return false;
  if (!withdraw(task)) {
    index(*task.worker);  // it may have been split
    return false;
  }
  end(task, std::move(outcome));
  release(task);
  return true;
}

bool Scheduler::stop(Task& task, Outcome outcome) {
  if (task.ended) return false;
  if (drop(task, outcome)) return true;
  // Nothing may start on this worker until the task has stopped, or the kill could hit it.
  Worker& worker = *task.worker;
  ++worker.stopping;
  recall_everything(worker);
  driver_.ask_to_stop(worker, task);
  if (worker.tasks.size() > worker.stopping) {
    worker.owes_answer = true;
    driver_.call_roll(worker);
  }
  end(task, std::move(outcome));
  set_timer(task, after(now_, at_least_a_round(task.rules->grace)));
  return true;
}

void Scheduler::set_timer(Task& task, Nanos deadline) {
  if (task.place_in_timers != kNotInHeap) timers_.erase(task);
  if (deadline != kNever) timers_.push(deadline, task);
}

// A worker does not wake the pool to say that it has started a task. So we look at the earliest
// time at which the task could be overdue.
void Scheduler::watch_deadlines(Task& task) {
  const Rules& rules = *task.rules;
  Nanos deadline = task.claimed ? kNever : after(task.submitted, rules.queue_timeout);
  if (task.place == Task::Place::Worker && rules.timeout != kNever) {
    const Nanos earliest_start = std::min(driver_.started_at(*task.worker, task), now_);
    deadline = std::min(deadline, std::max(after(earliest_start, rules.timeout), now_ + 1ns));
  }
  set_timer(task, deadline);
}

bool Scheduler::has_timed_out(Task& task) {
  const auto is_overdue = [&] {
    return after(driver_.started_at(*task.worker, task), task.rules->timeout) <= now_;
  };
  if (task.place != Task::Place::Worker || !is_overdue()) return false;
  // A batch may move on at any moment. Only after the split is it certain which item is hit.
  if (task.items == 1) return true;
  split(task, 1);
  index(*task.worker);
  return task.items == 1 && is_overdue();
}

void Scheduler::on_timer(Task& task) {
  const Rules& rules = *task.rules;
  if (task.ended) return on_grace_over(task);
  if (has_timed_out(task)) {
    stop(task,
         failure(TP_TIMEOUT, "the task ran longer than its timeout of " + in_ms(rules.timeout)));
    return;
  }
  const bool waited_too_long = !task.claimed && after(task.submitted, rules.queue_timeout) <= now_;
  if (waited_too_long &&
      drop(task, failure(TP_TIMEOUT, "the task did not start within its queue timeout of " +
                                         in_ms(rules.queue_timeout)))) {
    return;
  }
  watch_deadlines(task);
}

void Scheduler::on_grace_over(Task& task) {
  Worker& worker = *task.worker;
  task.overdue = true;
  // While the worker's loop still turns, the task's neighbours can finish.
  if (worker.tasks.size() > worker.stopping && !worker.owes_answer && worker.alive()) {
    worker.owes_answer = true;
    driver_.call_roll(worker);
    index(worker);
    return set_timer(task, now_ + kLongPatience);
  }
  if (worker.interruptible && !task.interrupted && task.rules->grace > 0ns && worker.alive()) {
    task.interrupted = true;
    driver_.interrupt(worker);
    const Nanos grace = task.rules->grace == kNever ? kDefaultGrace : task.rules->grace;
    return set_timer(task, after(now_, grace));
  }
  kill(worker, KillCause::Stopping);
}

Nanos Scheduler::next_wake() const {
  const Nanos timer = timers_.empty() ? kNever : timers_.top_key();
  return std::min({timer, cancel_at_, next_sweep_, next_dispatch_, next_stall_check_});
}

void Scheduler::run_timers() {
  while (!timers_.empty() && timers_.top_key() <= now_) {
    Task& task = timers_.top();
    set_timer(task, kNever);
    on_timer(task);
  }
  if (cancel_at_ <= now_) close(0ns);
  if (next_dispatch_ <= now_) next_dispatch_ = kNever;
  if (next_stall_check_ <= now_) look_for_stalls();
  if (next_sweep_ <= now_) sweep();
}

// The tasks that have not ended, of one client or of all, oldest first.
std::vector<Task*> Scheduler::tasks_of(const Client* client) {
  std::vector<Task*> found;
  const auto gather = [&](Task& task) {
    if (!task.ended && (!client || task.client == client)) found.push_back(&task);
  };
  for (Worker* worker : workers_) {
    std::ranges::for_each(worker->tasks, gather);
    for (auto& [owner, tasks] : worker->parked) tasks.for_each(gather);
  }
  for (Quota* quota : full_quotas_) {
    for (auto& [owner, tasks] : quota->waiting) tasks.for_each(gather);
  }
  for (Client* owner : clients_) {
    if (client && owner != client) continue;
    owner->calls.for_each(gather);
    owner->streams.for_each(gather);
    for (auto& [key, tasks] : owner->busy_keys) std::ranges::for_each(tasks, gather);
    std::ranges::for_each(owner->doorway, gather);
  }
  std::ranges::sort(found, {}, &Task::order);
  return found;
}

// Newest first, so that no worker starts a task because the one before it was stopped. Stopping a
// batch splits off another, which the next round gets.
void Scheduler::cancel_all(const Client* client, std::string_view why) {
  const Outcome outcome = failure(TP_CANCELLED, why);
  for (auto tasks = tasks_of(client); !tasks.empty(); tasks = tasks_of(client)) {
    for (Task* task : std::views::reverse(tasks)) stop(*task, outcome);
  }
}

void Scheduler::close(Nanos drain_time) {
  closing_ = true;
  cancel_at_ = std::min(cancel_at_, after(now_, drain_time));
  if (cancel_at_ > now_) return;
  cancel_at_ = kNever;
  cancel_all(nullptr, kClosedEarly);
  // Without a pool, there is no reason left to spare a worker.
  for (Worker* worker : workers_) {
    for (Task& task : worker->tasks) {
      if (task.place_in_timers == kNotInHeap) set_timer(task, now_ + kDefaultGrace);
    }
  }
}

}  // namespace polypool::sched
