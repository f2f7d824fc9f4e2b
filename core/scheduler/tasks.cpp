// A task's way in and out.
//
// Every accepted task passes through end() once: for a result, an error, a cancel, a timeout, a
// crash or a close. Its owner hears at that moment. A task that is stopped while it runs stays on
// its worker, ended, until the worker answers or dies; only then does release() free its slot and
// its key.
#include <algorithm>
#include <ranges>

#include "scheduler/scheduler.hpp"

namespace polypool::sched {
namespace {

using Place = Task::Place;

std::string in_ms(Nanos time) {
  return std::to_string(std::chrono::ceil<std::chrono::milliseconds>(time).count()) + " ms";
}

int depth_under(const Worker* parent) {
  if (!parent) return 0;
  int depth = 0;
  for (const Task& task : parent->tasks | std::views::take(parent->kind->concurrency)) {
    depth = std::max<int>(depth, task.depth);
  }
  return depth + 1;
}

}  // namespace

void Scheduler::add(Client& client) { clients_.push_back(&client); }

void Scheduler::remove(Client& client) {
  cancel_all(&client, "the task's client went away");
  for (Worker* worker : workers_) {
    if (worker->tenant == &client) worker->tenant = nullptr;
    for (Task& task : worker->tasks) {
      if (task.client != &client) continue;
      task.client = &departed_;
      task.holds_key = false;
      ++departed_.load;
    }
  }
  std::erase(clients_, &client);
}

bool Scheduler::at_threshold() const {
  const bool can_expand = slots() < limits_.max_workers;
  const bool has_policy = limits_.policy != Policy::NotDiscard;
  return (can_expand && load_ >= limits_.expand_at) || (has_policy && load_ >= limits_.max_work);
}

Admission Scheduler::submit(Task& task, bool caller_can_run) {
  Client& client = *task.client;
  // A parent cannot finish without its children, so neither closing nor overload holds them up.
  const bool nested = client.parent != nullptr;
  if (closing_ && !nested) return Admission::Closed;
  const int depth = depth_under(client.parent);
  if (depth > kMaxNesting) return Admission::TooDeep;
  task.depth = static_cast<uint8_t>(depth);
  task.order = ++orders_;
  task.submitted = now_;

  admit_from_doorway();
  if (load_ >= limits_.expand_at && slots() < limits_.max_workers) {
    ++extra_slots_;
    if (in_doorway_ == 0) return admit(task), Admission::Queued;
  }
  if (load_ < limits_.max_work || nested) return admit(task), Admission::Queued;

  switch (limits_.policy) {
    case Policy::NotDiscard: break;
    case Policy::Abort: return Admission::Overloaded;
    case Policy::Discard: return Admission::Discarded;
    case Policy::DiscardOldest:
      if (!discard_oldest()) return Admission::Discarded;
      break;
    case Policy::CallerRun:
      if (caller_can_run) return Admission::CallerRuns;
      [[fallthrough]];
    case Policy::Wait:
      task.place = Place::Doorway;
      client.doorway.push_back(task);
      ++in_doorway_;
      watch_deadlines(task);
      return Admission::Waiting;
  }
  return admit(task), Admission::Queued;
}

void Scheduler::admit(Task& task) {
  ++load_;
  ++task.client->load;
  task.client->uses_priority |= task.rules->priority != 0;
  enqueue(task);
}

// The client with the least work goes first, so that one cannot keep the door to itself.
void Scheduler::admit_from_doorway() {
  while (in_doorway_ > 0 && load_ < limits_.max_work) {
    Client* next = std::ranges::min(clients_, {}, [](const Client* client) {
      return client->doorway.empty() ? std::pair{kUnlimited, uint64_t{0}}
                                     : std::pair{client->load, client->doorway.front().order};
    });
    Task& task = next->doorway.front();
    unlink(task);
    admit(task);
  }
}

// A task that only waits for its worker to start or wake counts as started.
bool Scheduler::discard_oldest() {
  for (;;) {
    Task* oldest = nullptr;
    const auto consider = [&](auto&& tasks) {
      const auto first = std::ranges::find(tasks, false, &Task::claimed);
      if (first != tasks.end() && (!oldest || first->order < oldest->order)) oldest = &*first;
    };
    for (Client* client : clients_) {
      for (auto& [priority, tasks] : client->queues) consider(tasks);
      for (auto& [key, tasks] : client->busy_keys) consider(tasks);
    }
    for (Worker* worker : workers_) {
      consider(worker->parked);
      consider(worker->tasks | std::views::drop(worker->kind->concurrency));
    }
    if (!oldest) return false;
    if (drop(*oldest, failure(TP_DISCARDED, "a newer task took this one's place in a full pool"))) {
      return true;
    }
  }
}

// A new task goes last. One that comes back is older than most, so its place is near the front.
void Scheduler::enqueue(Task& task) {
  Client& client = *task.client;
  TaskList& queue = client.queues[task.rules->priority];
  const auto is_younger = [&](const Task& other) { return other.order > task.order; };
  const bool last = queue.empty() || !is_younger(queue.back());
  queue.insert(last ? queue.end() : std::ranges::find_if(queue, is_younger), task);
  task.place = Place::Queue;
  task.claimed = false;
  task.started = kNever;
  if (client.queued++ == 0) {
    const auto served_later = [&](const Client& other) { return other.turn > client.turn; };
    rotation_.insert(std::ranges::find_if(rotation_, served_later), client);
  }
  watch_deadlines(task);
}

void Scheduler::unlink(Task& task) {
  Client& client = *task.client;
  const auto erase_from = [&](TaskList& list) { list.erase(list.iterator_to(task)); };
  switch (task.place) {
    case Place::Doorway:
      erase_from(client.doorway);
      --in_doorway_;
      driver_.leave_doorway(task);
      break;
    case Place::Queue: {
      const auto level = client.queues.find(task.rules->priority);
      erase_from(level->second);
      // Level 0 stays, to spare the common case an allocation for each task.
      if (level->second.empty() && level->first != 0) client.queues.erase(level);
      if (--client.queued == 0) rotation_.erase(rotation_.iterator_to(client));
      break;
    }
    case Place::BehindKey: erase_from(client.busy_keys.at(*task.rules->key)); break;
    case Place::Parked:
      erase_from(task.worker->parked);
      --parked_;
      break;
    case Place::Worker: erase_from(task.worker->tasks); break;
  }
  task.worker = nullptr;
}

// Makes sure that the task will not start where it is. False if it is too late.
bool Scheduler::withdraw(Task& task) {
  if (task.place != Place::Worker) return true;
  task.claimed = task.claimed || !driver_.take_back(*task.worker, task);
  return !task.claimed;
}

void Scheduler::end(Task& task, Outcome outcome) {
  if (std::exchange(task.ended, true)) return;
  driver_.end(task, std::move(outcome));
}

void Scheduler::release(Task& task) {
  Worker* worker = task.worker;
  if (task.place != Place::Doorway) {
    --load_;
    --task.client->load;
  }
  unlink(task);
  set_timer(task, kNever);
  if (task.holds_key) pass_key_on(task);
  driver_.release(task);
  if (worker) settle(*worker);
}

void Scheduler::pass_key_on(Task& task) {
  const auto key = task.client->busy_keys.find(*task.rules->key);
  if (key->second.empty()) {
    task.client->busy_keys.erase(key);
    return;
  }
  Task& next = key->second.front();
  unlink(next);
  next.holds_key = true;
  enqueue(next);
}

void Scheduler::started(Task& task, Nanos at) {
  task.claimed = true;
  task.started = std::clamp(at, task.submitted, now_);
  if (!task.ended) watch_deadlines(task);
}

void Scheduler::finished(Task& task, Outcome outcome) {
  Worker& worker = *task.worker;
  worker.active_at = now_;
  worker.kind->false_starts = 0;
  worker.spent |= ++worker.finished >= limits_.max_tasks_per_worker;
  if (task.ended) --worker.stopping;
  end(task, std::move(outcome));
  release(task);
}

bool Scheduler::drop(Task& task, Outcome outcome) {
  if (task.ended || !withdraw(task)) return false;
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
  end(task, std::move(outcome));
  // Even a grace of zero waits for the next round, which first learns what has finished.
  set_timer(task, after(now_, std::max(task.rules->grace, Nanos(1))));
  return true;
}

void Scheduler::set_timer(Task& task, Nanos deadline) {
  if (task.timer) timers_.erase(*std::exchange(task.timer, std::nullopt));
  if (deadline == kNever) return;
  task.timer = timers_.emplace(deadline, &task);
  wake_by(deadline);
}

// A worker does not wake the pool to say that it has started a task. So until we know, we look
// again at the earliest time at which the task could be overdue.
void Scheduler::watch_deadlines(Task& task) {
  const Rules& rules = *task.rules;
  Nanos deadline = task.claimed ? kNever : after(task.submitted, rules.queue_timeout);
  if (task.place == Place::Worker) {
    // Even a timeout of zero looks again only in the next round, or this one would never end.
    const Nanos timeout = std::max(rules.timeout, Nanos(1));
    deadline = std::min(deadline, after(std::min(task.started, now_), timeout));
  }
  set_timer(task, deadline);
}

void Scheduler::on_timer(Task& task) {
  const Rules& rules = *task.rules;
  if (task.ended) {
    kill(*task.worker);
  } else if (task.started != kNever && after(task.started, rules.timeout) <= now_) {
    stop(task,
         failure(TP_TIMEOUT, "the task ran longer than its timeout of " + in_ms(rules.timeout)));
  } else if (after(task.submitted, rules.queue_timeout) > now_ ||
             !drop(task, failure(TP_TIMEOUT, "the task did not start within its queue timeout of " +
                                                 in_ms(rules.queue_timeout)))) {
    watch_deadlines(task);
  }
}

void Scheduler::run_timers() {
  next_wake_ = kNever;
  while (!timers_.empty() && timers_.begin()->first <= now_) {
    Task& task = *timers_.begin()->second;
    set_timer(task, kNever);
    on_timer(task);
  }
  if (cancel_at_ <= now_) close(0ns);
  for (Worker* worker : workers_) {
    if (worker->exit_by <= now_) kill(*worker);
    if (now_ - worker->active_at >= kTick) recall(*worker, worker->kind->concurrency);
    wake_by(worker->exit_by);
  }
  retire_idle_workers();
  wake_by(cancel_at_);
  if (!timers_.empty()) wake_by(timers_.begin()->first);
}

// The tasks that have not ended, of one client or of all.
std::vector<Task*> Scheduler::tasks_of(const Client* client) {
  std::vector<Task*> found;
  const auto gather = [&](TaskList& tasks) {
    for (Task& task : tasks) {
      if (!task.ended && (!client || task.client == client)) found.push_back(&task);
    }
  };
  for (Worker* worker : workers_) {
    gather(worker->tasks);
    gather(worker->parked);
  }
  for (Client* owner : clients_) {
    if (client && owner != client) continue;
    for (auto& [priority, tasks] : owner->queues) gather(tasks);
    for (auto& [key, tasks] : owner->busy_keys) gather(tasks);
    gather(owner->doorway);
  }
  return found;
}

// Newest first, so that no worker starts a task because the one before it was stopped.
void Scheduler::cancel_all(const Client* client, std::string_view why) {
  const Outcome outcome = failure(TP_CANCELLED, why);
  const std::vector<Task*> tasks = tasks_of(client);
  for (Task* task : std::views::reverse(tasks)) stop(*task, outcome);
}

void Scheduler::close(Nanos drain_time) {
  closing_ = true;
  cancel_at_ = std::min(cancel_at_, after(now_, drain_time));
  if (cancel_at_ > now_) return wake_by(cancel_at_);
  cancel_at_ = kNever;
  cancel_all(nullptr, kClosedEarly);
  // Without a pool, there is no reason left to spare a worker.
  for (Worker* worker : workers_) {
    for (Task& task : worker->tasks) {
      if (!task.timer) set_timer(task, now_ + kDefaultGrace);
    }
  }
}

}  // namespace polypool::sched
