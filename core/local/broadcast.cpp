// One task for its caller, and for the scheduler one bound task on each live worker.
#include "local/local_pool.hpp"

namespace polypool::local {
namespace {

// The limit that the sender has given a script before, though its broadcast does not say so.
std::shared_ptr<sched::Quota> unstated_quota(const Script& script, const auto& quotas) {
  const bool is_stated = script.options.worker_limit != sched::kUnlimited;
  const auto found = quotas.find(script.title.script);
  if (is_stated || found == quotas.end() || !script.options.alias.empty()) return nullptr;
  const auto quota = found->second.lock();
  const auto is_under_it = [&](const auto& kind) { return kind->quota == quota; };
  const auto& senders_kinds = static_cast<const Client*>(script.client)->limited_kinds;
  return std::ranges::any_of(senders_kinds, is_under_it) ? quota : nullptr;
}

std::unique_ptr<Job> part_for(const Job& whole, const Worker& worker) {
  auto brief = std::make_shared<Brief>(*whole.brief);
  brief->rules.kind = worker.kind;
  brief->rules.priority = INT32_MAX;
  brief->rules.benches = false;
  // The part may wait in the queue for longer than its worker lives.
  auto script = std::make_shared<Script>(whole.script());
  script->kind = worker.own_kind;
  brief->script = std::move(script);

  auto part = std::make_unique<Job>();
  part->rules = &brief->rules;
  part->brief = std::move(brief);
  part->client = whole.client;
  part->argument = whole.argument;
  part->format = whole.format;
  part->tag = whole.order;
  part->home = worker.serial;
  part->bound = true;
  part->pinned = true;
  return part;
}

}  // namespace

// It outlives its client, and so has a copy of the argument.
std::shared_ptr<const Warmup> LocalPool::replay_of(const Job& job) {
  const Script& script = job.script();
  return std::make_shared<Warmup>(Warmup{
      static_cast<uint32_t>(script.number), script.title, script.path, script.options.name, true,
      heap()->copy(job.argument.bytes()), job.format, job.brief->shares, job.brief->context});
}

void LocalPool::broadcast(std::unique_ptr<Job> whole) {
  if (whole->client->parent)
    throw Error(TP_INVALID, "a task cannot broadcast to its own pool, as it would wait for itself");
  if (scheduler_.closing()) throw closed_error();
  collect();
  auto kind = std::static_pointer_cast<Kind>(whole->script().kind);
  // A script that has workers of its own, even of another kind, is not loaded anywhere else.
  if (const auto quota = unstated_quota(whole->script(), quotas_)) {
    Script limited = whole->script();
    limited.options.worker_limit = quota->limit;
    kind = limited_kind_for(static_cast<Client&>(*limited.client), *kind, limited);
  }
  const uint64_t number = whole->order = ++broadcast_numbers_;
  std::vector<std::unique_ptr<Job>> parts;
  for (const auto& worker : workers_) {
    const bool can_run = worker->own_kind == kind || worker->own_kind->general == kind;
    if (can_run && worker->alive() && !worker->spent) parts.push_back(part_for(*whole, *worker));
  }

  const auto replay = whole->script().options.replay ? replay_of(*whole) : nullptr;
  if (replay) kind->replays.push_back(replay);
  Broadcast& broadcast = broadcasts_[number] = {std::move(whole), kind, replay};
  for (auto& part : parts) {
    broadcast.parts.insert(part.get());
    scheduler_.submit(*part.release(), false);
  }
  if (parts.empty()) end_broadcast(number);
  hand_out();
}

Job& LocalPool::addressee_of(Job& job) {
  const auto found = job.bound ? broadcasts_.find(job.tag) : broadcasts_.end();
  return found != broadcasts_.end() && found->second.parts.contains(&job) ? *found->second.whole
                                                                          : job;
}

void LocalPool::end_part(Job& part, Outcome outcome) {
  Broadcast& broadcast = broadcasts_.at(part.tag);
  if (outcome.status == TP_OK) {
    deliver_message(*broadcast.whole, TP_EVENT_REPLY, std::move(outcome));
  } else if (outcome.status != TP_DISCARDED && !broadcast.failure) {
    broadcast.failure = std::move(outcome);
  }
  broadcast.parts.erase(&part);
  if (broadcast.parts.empty()) end_broadcast(part.tag);
}

// An older replay of the same function stands until the newer one has worked everywhere.
void LocalPool::end_broadcast(uint64_t number) {
  Broadcast broadcast = std::move(broadcasts_.extract(number).mapped());
  Warmups& replays = broadcast.kind->replays;
  const auto own = std::ranges::find(replays, broadcast.replay);
  if (own != replays.end() && broadcast.failure) {
    replays.erase(own);
  } else if (own != replays.end()) {
    const auto is_replaced = [&](const auto& older) { return older->title == (*own)->title; };
    replays.erase(std::remove_if(replays.begin(), own, is_replaced), own);
  }
  conclude(*broadcast.whole, std::move(broadcast.failure).value_or(success()));
}

void LocalPool::stop_broadcast(const Job& whole, const Outcome& outcome) {
  Broadcast& broadcast = broadcasts_.at(whole.order);
  broadcast.failure = outcome;
  for (Job* part : std::set(broadcast.parts)) scheduler_.stop(*part, outcome);
}

}  // namespace polypool::local
