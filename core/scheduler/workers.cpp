// The life of a worker.
#include <algorithm>
#include <ranges>

#include "scheduler/scheduler.hpp"

namespace polypool::sched {
namespace {

using State = Worker::State;
using Vacancy = Worker::Vacancy;

// Idle workers for each slot: enough for every language, and for clients that differ.
constexpr int64_t kIdlePerSlot = 8;
constexpr int kFalseStartsForgiven = 3;
constexpr Nanos kStartBackoff = 1s;
// Parked tasks that go back to the queue together, so that some can wait on the bench.
constexpr int kUnparkedTogether = 8;

// A stopped task past its grace only waits too: for its neighbours to finish, and then the kill.
bool has_only_waiting_tasks(const Worker& worker) {
  if (worker.paused + worker.stopping < worker.tasks.size()) return false;
  return std::ranges::all_of(
      worker.tasks, [](const Task& task) { return task.ended ? task.overdue : task.paused; });
}

bool is_idle(const Worker* worker) {
  return worker->state == State::Ready && worker->tasks.empty() && !worker->on_trial;
}

}  // namespace

bool Scheduler::takes_tasks(const Worker& worker) const {
  const bool is_sound = worker.alive() && !worker.spent && worker.deaf_at == kNever;
  const bool is_free = !worker.on_trial && !worker.borrower && !worker.lends_for;
  return is_sound && is_free && worker.stopping == 0 &&
         worker.finished + worker.items < limits_.max_tasks_per_worker;
}

Vacancy Scheduler::vacancy_of(const Worker& worker) const {
  const size_t seats = worker.kind->concurrency;
  if (!takes_tasks(worker)) return Vacancy::None;
  if (worker.tasks.empty()) return Vacancy::Idle;
  if (worker.tasks.size() < seats) return Vacancy::Seat;
  const bool has_bench = worker.tenant && worker.state == State::Ready && worker.paused == 0;
  return has_bench && worker.tasks.size() < seats + kPrefetch ? Vacancy::Bench : Vacancy::None;
}

void Scheduler::index(Worker& worker) {
  Kind& kind = *worker.kind;
  if (const Vacancy vacancy = vacancy_of(worker); vacancy != worker.vacancy) {
    worker.vacancy = vacancy;
    worker.vacancy_hook.unlink();
    if (vacancy == Vacancy::Seat) kind.with_seat.push_front(worker);
    if (vacancy == Vacancy::Bench) worker.tenant->benches[&kind].push_back(worker);
    if (vacancy == Vacancy::Idle)
      kind.idle.insert(worker.state == State::Ready ? kind.idle.end() : kind.idle.begin(), worker);
  }
  const bool has_stock = worker.tenant && (worker.tasks.size() > kind.concurrency ||
                                           worker.items > std::ssize(worker.tasks));
  if (!has_stock && worker.stock_hook.is_linked()) {
    worker.stock_hook.unlink();
    --stocked_;
  }
  const bool only_waits = worker.holds_slot && worker.paused > 0 && has_only_waiting_tasks(worker);
  if (!only_waits) worker.pause_hook.unlink();
  if (only_waits && !worker.pause_hook.is_linked()) pausing_.push_back(worker);
}

// Called whenever a worker's tasks or standing have changed.
void Scheduler::settle(Worker& worker) {
  if (worker.tasks.empty() && (worker.holds_slot || worker.lends_for)) {
    worker.holds_slot ? give_up_slot(worker) : stop_lending(worker);
    worker.tenant = nullptr;
    worker.active_at = now_;
    sweep_by(after(now_, limits_.max_idle_time));
  }
  index(worker);
  if (!worker.parked.empty() &&
      (worker.vacancy == Vacancy::Idle || worker.vacancy == Vacancy::Seat))
    unpark(worker, worker.parked.size() == 1 ? kUnparkedTogether : 1);
  if (worker.spent && worker.tasks.empty()) retire(worker);
}

Worker& Scheduler::start(Kind& kind) {
  workers_.reserve(workers_.size() + 1);
  Worker& worker = driver_.start(kind);
  worker.kind = &kind;
  worker.serial = ++serials_;
  worker.started_at = worker.active_at = now_;
  workers_.push_back(&worker);
  if (kind.quota) kind.quota->holders.push_back(&worker);
  by_serial_[worker.serial] = &worker;
  ++kind.alive;
  index(worker);
  return worker;
}

void Scheduler::warm_up(Kind& kind) {
  while (!closing_ && kind.alive < limits_.core_workers) start(kind);
}

bool Scheduler::can_start(const Kind& kind) const {
  const bool is_full = kind.quota && kind.quota->is_full();
  return now_ >= kind.no_start_until && !is_full;
}

Worker& Scheduler::start_spare(Kind& kind, bool on_trial) {
  Worker& worker = start(kind);
  worker.on_trial = on_trial;
  index(worker);
  return worker;
}

void Scheduler::pass_trial(Worker& worker) {
  worker.on_trial = false;
  worker.active_at = now_;
  sweep_by(after(now_, limits_.max_idle_time));
  settle(worker);
}

void Scheduler::ready(Worker& worker) {
  if (worker.state != State::Starting) return;
  worker.state = State::Ready;
  worker.active_at = now_;
  worker.vacancy_hook.unlink();  // a ready worker has another place among the idle
  worker.vacancy = Vacancy::None;
  index(worker);
  sweep_by(now_ + std::min(kTick, limits_.max_idle_time));
}

void Scheduler::answered(Worker& worker) {
  worker.owes_answer = false;
  if (std::exchange(worker.deaf_at, kNever) != kNever) settle(worker);
}

void Scheduler::wear_out(Worker& worker) {
  worker.spent = true;
  recall_everything(worker);
}

void Scheduler::leave(Worker& worker, State state) {
  if (worker.alive()) --worker.kind->alive;
  worker.state = state;
  by_serial_.erase(worker.serial);
  recall_everything(worker);
}

void Scheduler::retire(Worker& worker) {
  if (!worker.alive()) return;
  leave(worker, State::Retiring);
  worker.exit_by = now_ + kExitTime;
  sweep_by(worker.exit_by);
  driver_.retire(worker);
}

// The worker keeps its slot until it has really gone: a thread can take long.
void Scheduler::kill(Worker& worker, KillCause cause) {
  if (worker.state == State::Killed) return;
  // Its exit decides whether another start is worth it. One begun before that would fail too, and
  // cost the tasks that come later.
  if (worker.state == State::Starting && !worker.on_trial)
    worker.kind->no_start_until = now_ + kStartBackoff;
  leave(worker, State::Killed);
  worker.exit_by = kNever;
  driver_.kill(worker, cause);
}

void Scheduler::sweep() {
  next_sweep_ = kNever;
  for (Worker* worker : workers_) {
    if (worker->exit_by <= now_) kill(*worker, KillCause::Other);
    if (now_ - worker->active_at >= kTick) recall_waiting(*worker);
    if (worker->paused > 0 && now_ - worker->paused_at >= kKeyPatience) unpark(*worker, INT32_MAX);
    if (worker->state == State::Ready) watch_hearing(*worker);
    sweep_by(worker->exit_by);
  }
  retire_idle_workers();
}

// A worker can be alive and take nothing: it was stopped, a timer blocks it, or it lost its socket.
void Scheduler::watch_hearing(Worker& worker) {
  if (worker.deaf_at != kNever) {
    // A running task is reason enough not to answer.
    if (!worker.tasks.empty()) worker.deaf_at = now_ + kDeafTime;
    return worker.deaf_at <= now_ ? kill(worker, KillCause::Deaf) : sweep_by(worker.deaf_at);
  }
  const bool has_seat = worker.tasks.size() < worker.kind->concurrency;
  uint64_t ignored = worker.refused && has_seat ? UINT64_MAX - worker.finished : 0;
  for (Task& task : worker.tasks | std::views::take(worker.kind->concurrency)) {
    if (task.claimed || driver_.has_claimed(worker, task)) continue;
    ignored = task.order;
    break;
  }
  if (std::exchange(worker.ignored_offer, ignored) != ignored) worker.ignoring_since = now_;
  const Nanos patience = slots_in_use_ < slots() ? kShortPatience : kLongPatience;
  if (ignored == 0 || now_ - worker.ignoring_since < patience) return;

  worker.ignored_offer = 0;
  worker.refused = false;
  worker.deaf_at = now_ + kDeafTime;
  recall_everything(worker);
  driver_.call_roll(worker);
  sweep_by(worker.deaf_at);
}

void Scheduler::retire_idle_workers() {
  std::vector<Worker*> idle;
  std::ranges::copy_if(workers_, std::back_inserter(idle), is_idle);
  std::ranges::sort(idle, {}, &Worker::active_at);
  const auto retire_one = [&](auto place) {
    if (live_workers() <= limits_.min_workers) return false;
    retire(**place);
    idle.erase(place);
    return true;
  };
  const auto expiry = [&] { return after(idle.front()->active_at, limits_.max_idle_time); };
  while (!idle.empty() && expiry() <= now_) {
    if (!retire_one(idle.begin())) return;
  }
  // Over the budget, a worker goes first that no client will miss. After that it is any of the
  // older half: were it the oldest, clients that take turns would each lose theirs just before they
  // need it.
  const auto is_spare = [](Worker* worker) {
    return worker->kind->clients == 0 || worker->kind->alive > 1;
  };
  while (std::ssize(idle) > kIdlePerSlot * limits_.max_workers) {
    const auto spare = std::ranges::find_if(idle, is_spare);
    const uint64_t dice = ++turns_ * 0x9e3779b97f4a7c15 >> 32;
    if (!retire_one(spare != idle.end() ? spare : idle.begin() + dice % (idle.size() / 2))) return;
  }
  if (!idle.empty()) sweep_by(expiry());
}

void Scheduler::exited(Worker& worker, const Exit& exit) {
  const bool unexpected = (worker.alive() || exit.at_fault) && !worker.on_trial;
  leave(worker, State::Killed);
  const bool worked = worker.finished > 0 || !worker.tasks.empty();
  while (!worker.tasks.empty()) {
    Task& task = worker.tasks.front();
    if (!task.ended && task.repeatable && task.deaths < task.rules->retries) {
      ++task.deaths;
      requeue(task);
    } else {
      end(task, exit.outcome);
      release(task);
    }
  }
  settle(worker);
  worker.rob_hook.unlink();
  std::erase(workers_, &worker);
  if (worker.kind->quota) std::erase(worker.kind->quota->holders, &worker);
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
    return peer->kind == &kind && peer->state == State::Ready && peer->deaf_at == kNever &&
           !peer->on_trial && (peer->finished > 0 || !exit.at_fault);
  };
  if (std::ranges::any_of(workers_, can_serve)) {
    kind.no_start_until = now_ + kStartBackoff;
    return;
  }
  kind.no_start_until = now_;
  for (Task* task : tasks_of(nullptr)) {
    if (task->rules->kind == &kind) drop(*task, exit.outcome);
  }
}

}  // namespace polypool::sched
