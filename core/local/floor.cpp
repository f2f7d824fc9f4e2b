// `min_workers`: the pool starts workers that no task has asked for.
#include <ranges>

#include "local/local_pool.hpp"

namespace polypool::local {
namespace {

constexpr Nanos kShortestBackoff = 100ms;
constexpr Nanos kLongestBackoff = 10s;
constexpr Nanos kShortLife = 1s;

bool is_in_use(Kind& kind) { return kind.clients > 0 && !kind.family().is_superseded; }

// A SIGKILL comes from outside, and says nothing of the next worker.
bool has_failed_by_itself(const Worker& worker, Nanos now) {
  if (worker.reason == Reason::StartFailed) return true;
  const bool has_worked = worker.finished > 0 || !worker.tasks.empty();
  const bool died_young = worker.reason == Reason::Crash && now - worker.ready_at < kShortLife;
  return died_young && !has_worked && worker.exit_status.signal != os::kKillSignal;
}

}  // namespace

void LocalPool::note_loss(const Worker& worker) {
  floor_.last_lost = worker.own_kind;
  if (!has_failed_by_itself(worker, now_)) {
    floor_.backoff = 0ns;
  } else if (now_ >= floor_.not_before) {  // workers that fail together count once
    floor_.backoff = std::clamp(2 * floor_.backoff, kShortestBackoff, kLongestBackoff);
    floor_.not_before = now_ + floor_.backoff;
  }
}

// Like the last one that was lost, or else what the newest client uses.
Kind* LocalPool::kind_for_floor() {
  if (const auto lost = floor_.last_lost.lock(); lost && is_in_use(*lost))
    return scheduler_.can_start(*lost) ? lost.get() : &lost->family();
  for (const Client& client : std::views::reverse(clients_)) {
    if (!client.warming.empty()) return client.warming.front();
    if (!client.kinds.empty()) return client.kinds.begin()->second.get();
  }
  return nullptr;
}

// Returns when to call it again.
Nanos LocalPool::keep_floor() {
  while (scheduler_.live_workers() < sizing_.limits.min_workers && !scheduler_.closing()) {
    if (now_ < floor_.not_before) return floor_.not_before;
    Kind* kind = kind_for_floor();
    if (!kind) break;
    scheduler_.start_spare(*kind, false);
  }
  return kNever;
}

}  // namespace polypool::local
