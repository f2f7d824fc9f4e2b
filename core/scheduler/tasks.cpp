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

auto seated_on(const Worker& worker) {
  return worker.tasks | std::views::take(worker.kind->concurrency);
}

int depth_under(const Worker* parent) {
  if (!parent) return 0;
  int depth = 0;
  for (const Task& task : seated_on(*parent)) depth = std::max<int>(depth, task.depth);
  return depth + 1;
}

bool is_seated(const Task& task) {
  if (task.place != Place::Worker) return false;
  if (task.worker->tasks.size() <= task.worker->kind->concurrency) return true;
  return std::ranges::any_of(seated_on(*task.worker),
                             [&](const Task& other) { return &other == &task; });
}

TaskQueue& queue_of(Task& task) {
  return task.rules->streams ? task.client->streams : task.client->calls;
}

}  // namespace

void Scheduler::add(Client& client) { clients_.push_back(&client); }

void Scheduler::remove(Client& client) {
  cancel_all(&client, "the task's client went away");
  for (Worker* worker : workers_) {
    for (Task& task : worker->tasks) {
      if (task.client != &client) continue;
      task.client = &departed_;
      task.holds_key = false;
      departed_.load += task.items;
    }
    if (worker->lends_for == &client) {
      worker->lends_for = &departed_;
      ++departed_.lending;
    }
    if (worker->tenant != &client) continue;
    worker->tenant = nullptr;
    index(*worker);
  }
  std::erase(clients_, &client);
}

void Scheduler::hold(Client& client, bool held) {
  client.held = held;
  while (held && !client.stocked.empty()) recall_waiting(client.stocked.front());
  update_rotation(client);
}

bool Scheduler::at_threshold() const {
  const bool can_expand = slots() < limits_.max_workers;
  const bool has_policy = limits_.policy != Policy::NotDiscard;
  return (can_expand && load_ >= limits_.expand_at) || (has_policy && !has_room());
}

Admission Scheduler::submit(Task& task, bool caller_can_run) {
  Client& client = *task.client;
  // A parent cannot finish without its children, so neither closing nor overload holds them up.
  const bool nested = client.parent != nullptr;
  if (closing_ && !nested) return Admission::Closed;
  const int depth = depth_under(client.parent);
  if (depth > kMaxNesting) return Admission::TooDeep;
  const Quota* quota = task.rules->kind->quota.get();
  for (const Worker* above = client.parent; above && quota; above = above->lender) {
    if (above->kind->quota.get() == quota) return Admission::OwnQuota;
  }
  task.depth = static_cast<uint8_t>(depth);
  task.order = orders_ + 1;
  orders_ += task.items;
  task.submitted = now_;
  // A setting must reach every worker, above all when they are overloaded.
  if (task.bound) return admit(task);

  admit_from_doorway();
  if (load_ + task.items > limits_.expand_at && slots() < limits_.max_workers) {
    const int64_t beyond = std::min<int64_t>(task.items, load_ + task.items - limits_.expand_at);
    extra_slots_ += std::min(beyond, limits_.max_workers - slots());
    if (in_doorway_ == 0) return admit(task);
  }
  return has_room() || nested ? admit(task) : apply_policy(task, caller_can_run);
}

Admission Scheduler::apply_policy(Task& task, bool caller_can_run) {
  switch (limits_.policy) {
    case Policy::NotDiscard: return admit(task);
    case Policy::Abort: return Admission::Overloaded;
    case Policy::Discard: return Admission::Discarded;
    case Policy::DiscardOldest: return discard_oldest() ? admit(task) : Admission::Discarded;
    case Policy::CallerRun:
      if (caller_can_run) return Admission::CallerRuns;
      break;
    case Policy::Wait: break;
  }
  task.place = Place::Doorway;
  task.client->doorway.push_back(task);
  ++in_doorway_;
  watch_deadlines(task);
  return Admission::Waiting;
}

Admission Scheduler::admit(Task& task) {
  load_ += task.items;
  task.client->load += task.items;
  enqueue(task);
  return Admission::Queued;
}

// The client with the least work goes first, so that one cannot keep the door to itself.
void Scheduler::admit_from_doorway() {
  while (in_doorway_ > 0 && has_room()) {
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
  for (auto entry = by_age_.begin(); entry != by_age_.end();) {
    Task& task = *entry->second;
    if (!is_seated(task) &&
        drop(task, failure(TP_DISCARDED, "a newer task took this one's place in a full pool"))) {
      return true;
    }
    entry = task.claimed ? by_age_.erase(entry) : std::next(entry);
  }
  return false;
}

void Scheduler::enqueue(Task& task) {
  task.place = Place::Queue;
  task.claimed = false;
  queue_of(task).push(task);
  if (limits_.policy == Policy::DiscardOldest && !task.bound) by_age_.emplace(task.order, &task);
  if (!task.client->in_rotation) update_rotation(*task.client);
  watch_deadlines(task);
}

// It keeps its age, and so its place in the order.
void Scheduler::requeue(Task& task) {
  unlink(task);
  enqueue(task);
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
    case Place::Queue:
      queue_of(task).erase(task);
      if (queue_of(task).empty()) update_rotation(client);
      break;
    case Place::BehindKey: erase_from(client.busy_keys.at(*task.rules->key)); break;
    case Place::Parked: {
      const auto parked = task.worker->parked.find(&client);
      parked->second.erase(task);
      if (parked->second.empty()) task.worker->parked.erase(parked);
      break;
    }
    case Place::OverQuota: leave_quota(task); break;
    case Place::Worker: leave_worker(task); break;
  }
  task.worker = nullptr;
}

void Scheduler::leave_worker(Task& task) {
  Worker& worker = *task.worker;
  worker.tasks.erase(worker.tasks.iterator_to(task));
  worker.items -= task.items;
  count_paused(task, false);
}

// The items that are split off go back to the queue.
bool Scheduler::split(Task& batch, uint16_t keep) {
  Task* rest = batch.items > keep && !batch.claimed ? driver_.split(batch, keep) : nullptr;
  if (!rest) return false;
  batch.items -= rest->items;
  if (batch.place == Place::Worker) batch.worker->items -= rest->items;
  rest->rules = batch.rules;
  rest->client = batch.client;
  rest->order = batch.order + batch.items;
  rest->submitted = batch.submitted;
  rest->depth = batch.depth;
  enqueue(*rest);
  return true;
}

// Makes sure that the task will not start where it is. False if it is too late.
bool Scheduler::withdraw(Task& task) {
  if (task.place != Place::Worker) return true;
  if (task.claimed) return false;
  if (driver_.take_back(*task.worker, task)) return true;
  // Its worker may have been between two items by the time that the batch was split.
  if (split(task, 1) && driver_.take_back(*task.worker, task)) return true;
  task.claimed = true;
  return false;
}

void Scheduler::end(Task& task, Outcome outcome) {
  if (task.ended) return;
  task.ended = true;
  driver_.end(task, std::move(outcome));
}

void Scheduler::release(Task& task) {
  Worker* worker = task.place == Place::Worker ? task.worker : nullptr;
  // Others may be parked behind it, and rely on it to wake their worker.
  Worker* home = task.pinned && task.place == Place::Queue ? home_with(task.home) : nullptr;
  if (task.place != Place::Doorway) {
    load_ -= task.items;
    task.client->load -= task.items;
  }
  unlink(task);
  set_timer(task, kNever);
  if (limits_.policy == Policy::DiscardOldest) by_age_.erase(task.order);
  if (task.holds_key) pass_key_on(task);
  driver_.release(task);
  if (worker || home) settle(worker ? *worker : *home);
}

void Scheduler::progressed(Task& task, uint16_t items) {
  Worker& worker = *task.worker;
  if (limits_.policy == Policy::DiscardOldest) by_age_.erase(task.order);  // it has started
  task.items -= items;
  task.order += items;
  task.client->load -= items;
  load_ -= items;
  worker.items -= items;
  worker.finished += items;
  task.client->bench_credit += items;
  worker.active_at = now_;
  index(worker);
}

void Scheduler::finished(Task& task, Outcome outcome) {
  Worker& worker = *task.worker;
  worker.active_at = now_;
  worker.first_result_at = std::min(worker.first_result_at, now_);
  worker.kind->false_starts = 0;
  ++worker.finished;
  worker.spent |= worker.finished >= limits_.max_tasks_per_worker;
  worker.deaf_at = kNever;
  worker.refused = false;
  task.client->bench_credit += 2;
  if (task.ended) --worker.stopping;
  if (task.rules->key) note_home(task, worker);
  end(task, std::move(outcome));
  release(task);

  // A kill that waited for the neighbours of a stopped task is due after the last of them.
  const bool only_stopped = worker.stopping > 0 && worker.stopping == worker.tasks.size();
  if (only_stopped && worker.tasks.front().overdue) set_timer(worker.tasks.front(), now_);
}

}  // namespace polypool::sched
