// Which workers a script gets, and keeping a shared pool's code current.
#include "local/local_pool.hpp"

namespace polypool::local {
namespace {

void forget_expired(auto& weak_pointers) {
  std::erase_if(weak_pointers, [](const auto& entry) { return entry.second.expired(); });
}

}  // namespace

uint32_t Kind::entry_for(const Script& script) {
  auto& known = family().entries;
  const std::tuple key(script.path, script.options.name, script.title);
  return known.try_emplace(key, known.size()).first->second;
}

Warmups Kind::warmups() {
  Warmups all;
  for (const std::string& path : launch.preload) {
    Script script;
    script.path = script.title.script = path;
    all.push_back(std::make_shared<Warmup>(Warmup{entry_for(script), script.title, path}));
  }
  const auto add = [&](const std::shared_ptr<const Warmup>& replay) {
    std::erase_if(all,
                  [&](auto& other) { return other->is_replay && other->title == replay->title; });
    all.push_back(replay);
  };
  if (general) std::ranges::for_each(general->replays, add);
  std::ranges::for_each(replays, add);
  return all;
}

// A private pool's workers serve one program, so every origin is the same to them.
std::shared_ptr<const Script> LocalPool::prepare(const std::string& path, std::string_view options,
                                                 const std::string& /*origin*/) {
  return prepare_for(clients_.front(), path, options, "");
}

std::shared_ptr<const Script> LocalPool::prepare_for(Client& client, const std::string& path,
                                                     std::string_view options,
                                                     const std::string& origin) {
  auto script = std::make_shared<Script>(client.profile.script(path, options));
  const Lock lock = acquire();
  std::shared_ptr<Kind> kind;
  try {
    kind = kind_for(client, script->language, origin);
  } catch (const Error& error) {
    throw cannot_load(script->path, error.what());
  }
  if (kind->launch.tracks_sources) replace_holders_of_old(*kind, script->path);
  if (script->options.worker_limit != sched::kUnlimited) {
    kind = limited_kind_for(client, *kind, *script);
    script->options.rules.benches = false;  // any of its workers may be the next to be free
  }
  script->number = kind->entry_for(*script);
  script->tally = statistics_.tally_for(script->title);
  script->client = &client;
  script->options.rules.kind = kind.get();
  script->kind = std::move(kind);
  return script;
}

const std::shared_ptr<Kind>& LocalPool::kind_for(Client& client, const std::string& language,
                                                 const std::string& origin) {
  if (const auto found = client.kinds.find({language, origin}); found != client.kinds.end())
    return found->second;
  Launch launch = client.profile.launch(language, sizing_.limits.core_workers, shared_name_);
  launch.origin = origin;
  forget_expired(kinds_);
  std::weak_ptr<Kind>& known = kinds_[launch.identity()];
  std::shared_ptr<Kind> kind = known.lock();
  if (kind && has_old_code(*kind)) {
    kind->is_superseded = true;
    dismiss_if_forsaken(*kind);
    kind.reset();
  }
  if (!kind) {
    known = kind = std::make_shared<Kind>();
    kind->concurrency = launch.interleaves ? sizing_.concurrency : 1;
    kind->generation = reloads_.begun;
    watches_starts_ |= launch.start_timeout != kNever || launch.forks;
    kind->launch = std::move(launch);
  }
  ++kind->clients;
  return client.kinds[{language, origin}] = std::move(kind);
}

std::shared_ptr<Kind> LocalPool::limited_kind_for(Client& client, Kind& general,
                                                  const Script& script) {
  forget_expired(general.limited);
  std::weak_ptr<Kind>& known = general.limited[script.title.script];
  std::shared_ptr<Kind> kind = known.lock();
  if (!kind) {
    known = kind = std::make_shared<Kind>();
    kind->general = general.shared_from_this();
    kind->concurrency = general.concurrency;
    kind->launch = general.launch;
    forget_expired(quotas_);
    std::weak_ptr<sched::Quota>& quota = quotas_[script.title.script];
    kind->quota = quota.lock();
    if (!kind->quota) quota = kind->quota = std::make_shared<sched::Quota>();
  }
  if (client.limited_kinds.insert(kind).second) ++kind->clients;
  if (kind->quota->limit != script.options.worker_limit) {
    read_clock();
    scheduler_.set_limit(*kind->quota, script.options.worker_limit);
    hand_out();
  }
  return kind;
}

// Whether a file has changed since one of its workers, or its template, loaded it.
bool LocalPool::has_old_code(Kind& kind) {
  read_clock();
  collect();
  Sources now;
  const auto is_old = [&](const auto& source) {
    const auto [stamp, is_new] = now.try_emplace(source.first);
    if (is_new) stamp->second = os::file_stamp_or_zero(source.first);
    return stamp->second != source.second;
  };
  for (const auto& worker : workers_) {
    const bool counts = &worker->own_kind->family() == &kind && worker->alive() && !worker->spent;
    if (counts && std::ranges::any_of(worker->sources, is_old)) return true;
  }
  return std::ranges::any_of(templates_, [&](const auto& mold) {
    return mold->serves(kind, kind.generation) && std::ranges::any_of(mold->sources, is_old);
  });
}

// For a client that stays while a script is edited, and then asks for it anew.
void LocalPool::replace_holders_of_old(Kind& kind, const std::string& script) {
  const uint64_t stamp = os::file_stamp_or_zero(script);
  const auto holds_old = [&](const Sources& sources) {
    const auto found = sources.find(script);
    return found != sources.end() && found->second != stamp;
  };
  read_clock();
  collect();
  for (const auto& worker : workers_) {
    if (&worker->own_kind->family() == &kind && holds_old(worker->sources))
      wear_out(*worker, Reason::Reload);
  }
  for (const auto& mold : templates_) mold->is_outdated |= holds_old(mold->sources);
  hand_out();
}

void LocalPool::dismiss_if_forsaken(Kind& kind) {
  if (!kind.is_superseded || kind.clients > 0) return;
  for (const auto& worker : workers_) {
    if (&worker->own_kind->family() == &kind) wear_out(*worker, Reason::Reload);
  }
}

}  // namespace polypool::local
