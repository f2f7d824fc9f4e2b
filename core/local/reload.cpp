// Replacing every worker, in waves, on the supervisor's thread.
//
// A wave starts new workers on trial, where they get no tasks. Once all of them are ready, as many
// old ones are worn out. The first wave is one worker of each kind, so bad code replaces none.
#include "local/local_pool.hpp"

namespace polypool::local {
namespace {

using State = sched::Worker::State;

constexpr int64_t kWaves = 4;
constexpr int kMishapsForgiven = 3;

}  // namespace

// A reload that has begun may have read the code too early, so each watch waits for the next.
std::optional<Outcome> LocalPool::reload_outcome(Watch& watch) {
  if (watch.number == 0) watch.number = reloads_.begun + 1;
  if (watch.number <= reloads_.ended) return reloads_.outcome;
  if (scheduler_.closing()) return failure(closed_error());
  if (reloads_.begun == reloads_.ended && !std::exchange(reloads_.is_wanted, true))
    call_supervisor();
  return std::nullopt;
}

bool LocalPool::is_old(const Worker& worker) const {
  return worker.generation < reloads_.begun && worker.alive() && !worker.spent;
}

void LocalPool::tend_reload() {
  if (scheduler_.closing()) {
    // No trial ends now, and a part of a broadcast may be waiting for one.
    for (const auto& worker : workers_) {
      if (worker->on_trial && !worker->spent) wear_out(*worker, Reason::Closed);
    }
    return;
  }
  if (std::exchange(reloads_.is_wanted, false)) {
    ++reloads_.begun;
    reloads_.mishaps = 0;
    start_first_wave();
  }
  for (const auto& family : std::exchange(reloads_.lost, {})) start_trial(*family);
  while (reloads_.begun > reloads_.ended && judge_wave()) {
    if (!start_next_wave()) end_reload(success());
  }
}

void LocalPool::start_trial(Kind& family) {
  auto& worker = static_cast<Worker&>(scheduler_.start_spare(family, true));
  worker.generation = reloads_.begun;
}

void LocalPool::start_first_wave() {
  std::set<Kind*> in_use;
  for (const auto& worker : workers_) {
    if (is_old(*worker)) in_use.insert(&worker->own_kind->family());
  }
  for (const Client& client : clients_) {
    for (const auto& [name, kind] : client.kinds) {
      if (!kind->launch.preload.empty() || kind->launch.forks) in_use.insert(kind.get());
    }
  }
  for (Kind* family : in_use) start_trial(*family);
}

// True once the whole wave has passed.
bool LocalPool::judge_wave() {
  std::vector<Worker*> wave;
  for (const auto& worker : workers_) {
    if (worker->on_trial && worker->alive()) wave.push_back(worker.get());
  }
  for (const Worker* worker : wave) {
    if (!worker->load_failure) continue;
    end_reload(*worker->load_failure);
    return false;
  }
  const auto is_undecided = [](const auto& worker) {
    return worker->on_trial && worker->state != State::Ready;
  };
  if (std::ranges::any_of(workers_, is_undecided)) return false;

  for (const Client& client : clients_) {
    for (const auto& [name, kind] : client.kinds) kind->generation = reloads_.begun;
  }
  for (const auto& worker : workers_) worker->own_kind->family().generation = reloads_.begun;
  for (Worker* worker : wave) {
    worker->own_kind->start_failure.reset();
    scheduler_.pass_trial(*worker);
    wear_out_an_old_one(*worker->own_kind);
  }
  return true;
}

void LocalPool::wear_out_an_old_one(const Kind& kind) {
  Worker* least_busy = nullptr;
  for (const auto& worker : workers_) {
    if (worker->kind != &kind || !is_old(*worker)) continue;
    if (!least_busy || worker->items < least_busy->items) least_busy = worker.get();
  }
  if (least_busy) wear_out(*least_busy, Reason::Reload);
}

// False if no old worker is left. Those of a limited script come last, and all at once: no new one
// may start before an old one has gone.
bool LocalPool::start_next_wave() {
  std::map<Kind*, int64_t> old;
  for (const auto& worker : workers_) {
    if (is_old(*worker) && !worker->own_kind->general) ++old[worker->own_kind.get()];
  }
  for (const auto& [family, count] : old) {
    const int64_t size = std::clamp<int64_t>(family->alive / kWaves, 1, count);
    for (int64_t started = 0; started < size; ++started) start_trial(*family);
  }
  if (!old.empty()) return true;
  for (const auto& worker : workers_) {
    if (is_old(*worker)) wear_out(*worker, Reason::Reload);
  }
  return false;
}

void LocalPool::on_failed_trial(Worker& worker) {
  if (scheduler_.closing()) return;
  const bool was_dismissed = worker.spent;
  if (was_dismissed || (worker.exit->by_chance && ++reloads_.mishaps <= kMishapsForgiven)) {
    reloads_.lost.push_back(worker.own_kind);
    return;
  }
  end_reload(worker.exit->outcome);
}

void LocalPool::end_reload(const Outcome& outcome) {
  reloads_.outcome = outcome;
  reloads_.ended = reloads_.begun;
  reloads_.lost.clear();
  for (const auto& worker : workers_) {
    if (!std::exchange(worker->on_trial, false)) continue;
    worker->failed_trial = true;
    wear_out(*worker, Reason::StartFailed);
  }
}

}  // namespace polypool::local
