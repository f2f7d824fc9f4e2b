// Pools, private and shared, and what the whole process has in common.
#include <nlohmann/json.hpp>

#include "handles.hpp"
#include "local/local_pool.hpp"
#include "options/spelling.hpp"
#include "options/table.hpp"
#include "shared/remote_pool.hpp"
#include "shared/server.hpp"

using namespace polypool;
using namespace polypool::capi;

Process* capi::process = nullptr;

namespace {

[[gnu::constructor]] void create_process() {
  process = new Process;
  const auto unlock = [] { process->mutex.unlock(); };
  os::on_fork([] { process->mutex.lock(); }, unlock, unlock);
}

// Only a backlog opens the slots beyond the core ones.
int64_t tasks_to_fill(const options::Sizing& sizing) {
  const sched::Limits& limits = sizing.limits;
  const int64_t seats = limits.max_workers * sizing.concurrency;
  if (limits.max_workers == limits.core_workers) return seats;
  return seats + std::min(limits.expand_at, sizing.window());
}

tp_status await(tp_pool* pool, Milestone milestone, int64_t timeout_ms, tp_error** error) {
  return guarded(error, [&] {
    const auto outcome =
        std::shared_ptr(pool_of(pool))->await(milestone, from_timeout_ms(timeout_ms));
    return outcome ? report(*outcome, error) : tp_status{TP_PENDING};
  });
}

}  // namespace

Profile capi::profile_for(const std::string& options, bool is_global, Hosts hosts) {
  os::plug_standard_streams();
  Profile profile(options, Surroundings::here(std::move(hosts)));
  if (is_global && profile.options().threads)
    throw Error(TP_INVALID, "isolation \"thread\" needs a private pool in Node");
  return profile;
}

tp_pool* capi::open_pool(Profile profile, bool is_global) {
  const std::string options = profile.options_json();
  std::optional<std::string> name = profile.options().shared;
  if (const std::string variable = os::environment()["POLYPOOL_SHARED"];
      is_global && !name && !variable.empty()) {
    name = variable;
  }
  auto pool = std::make_unique<std::shared_ptr<Pool>>();
  if (name) {
    *pool = std::make_shared<shared::RemotePool>(std::move(profile), *name);
  } else {
    *pool = std::make_shared<local::LocalPool>(std::move(profile));
  }
  return new tp_pool{pool.release(), options, is_global, name.has_value()};
}

const std::shared_ptr<Pool>& tp_pool::current() {
  if (const auto& usual = *pool.load(); !usual->forked()) return usual;
  if (!is_global && !is_shared) refuse_forked();
  const std::lock_guard lock(process->mutex);
  if ((*pool.load())->forked()) {
    Profile profile = profile_for(options, is_global, process->hosts);
    profile.forgo_trace();
    pool = std::unique_ptr<tp_pool>(open_pool(std::move(profile), is_global))->pool.load();
  }
  return *pool.load();
}

const char* tp_version(void) { return POLYPOOL_VERSION; }

const char* tp_option_table(void) {
  return or_else<const char*>(nullptr, [] {
    static const char* const table = copy_text(options::describe_table());
    return table;
  });
}

tp_status tp_register_host(const char* language, const char* interpreter) {
  return guarded(nullptr, [&] {
    const std::lock_guard lock(process->mutex);
    process->hosts[&require(language, "language")].interpreter = text_or_empty(interpreter);
  });
}

tp_status tp_describe_host(const char* language, const char* description, tp_error** error) {
  return guarded(error, [&] {
    Host described = Host::described(&require(description, "description"));
    const std::lock_guard lock(process->mutex);
    Host& host = process->hosts[&require(language, "language")];
    described.interpreter = host.interpreter;
    host = std::move(described);
  });
}

tp_status tp_create(const char* options, tp_pool** pool, tp_error** error) {
  return guarded(error, [&] {
    tp_pool*& out = output(pool, "pool");
    std::unique_lock lock(process->mutex);
    auto hosts = process->hosts;
    lock.unlock();
    out = open_pool(profile_for(text_or_empty(options), false, std::move(hosts)), false);
  });
}

const char* tp_warning(tp_pool* pool) {
  return or_else<const char*>(nullptr, [&] { return pool_of(pool)->warning(); });
}

tp_status tp_ready(tp_pool* pool, int64_t timeout_ms, tp_error** error) {
  return await(pool, Milestone::Ready, timeout_ms, error);
}

tp_status tp_reload(tp_pool* pool, int64_t timeout_ms, tp_error** error) {
  return await(pool, Milestone::Reloaded, timeout_ms, error);
}

tp_status tp_stats(tp_pool* pool, const char* options, char** json, tp_error** error) {
  return guarded(error, [&] {
    char*& out = output(json, "json");
    auto given = nlohmann::json::parse(options ? options : "{}", nullptr, false);
    const auto spelling = given.is_object() ? options::take_spelling(given) : options::Spelling::C;
    const bool has_interval = given.contains("interval") && given["interval"].is_boolean();
    if (!given.is_object() || given.size() != size_t{has_interval}) {
      throw Error(
          TP_INVALID,
          "the only options of statistics are \"spelling\", and \"interval\": true or false");
    }
    const bool interval = given.value("interval", false);
    const auto statistics = nlohmann::ordered_json::parse(pool_of(pool)->statistics(interval));
    out = copy_text(options::respell(statistics, spelling).dump());
  });
}

int64_t tp_limit(tp_pool* pool, int32_t limit) {
  return or_else<int64_t>(0, [&]() -> int64_t {
    const options::Sizing& sizing = pool_of(pool)->sizing();
    if (limit == TP_LIMIT_VALUE_SIZE) return sizing.max_value_size;
    if (limit == TP_LIMIT_SLOTS) return tasks_to_fill(sizing);
    return limit == TP_LIMIT_WINDOW ? sizing.window() : 0;
  });
}

tp_status tp_script_find(tp_pool* pool, const char* path, const char* options, const char* origin,
                         tp_script** script, tp_error** error) {
  return guarded(error, [&] {
    tp_script*& out = output(script, "script");
    const std::shared_ptr<Pool>& current = pool_of(pool);
    const std::tuple<std::string_view, std::string_view, std::string_view> key(
        &require(path, "path"), options ? options : "", origin ? origin : "");
    const auto find_kept = [&]() -> tp_script* {
      const auto found = pool->scripts.find(key);
      return found != pool->scripts.end() && found->second->pool == current ? found->second
                                                                            : nullptr;
    };
    std::unique_lock lock(process->mutex);
    out = find_kept();
    if (out) return;
    lock.unlock();
    std::unique_ptr<tp_script> made(
        prepare_script(current, path, text_or_empty(options), text_or_empty(origin)));
    made->is_kept = true;
    lock.lock();
    out = find_kept();
    if (!out)
      out = pool->scripts[{path, text_or_empty(options), text_or_empty(origin)}] = made.release();
  });
}

tp_status tp_close(tp_pool* pool, int64_t drain_ms, tp_error** error) {
  return guarded(error, [&] {
    if (require(pool, "pool").is_global)
      throw Error(TP_INVALID, "the global pool cannot be closed");
    if (pool->is_shared || !(*pool->pool.load())->forked())
      pool->current()->close(from_timeout_ms(drain_ms));
  });
}

tp_status tp_join(tp_pool* pool, int64_t timeout_ms) {
  return guarded(nullptr, [&] {
    const std::shared_ptr<Pool> kept = *require(pool, "pool").pool.load();
    return kept->forked() || kept->await(Milestone::Closed, from_timeout_ms(timeout_ms))
               ? TP_OK
               : TP_PENDING;
  });
}

void tp_destroy(tp_pool* pool) {
  if (!pool || pool->is_global) return;
  if (const auto* held = pool->pool.load(); !(*held)->forked()) {
    guarded(nullptr, [&] { (*held)->shut_down(); });
    delete held;
  }
  for (const auto& [key, script] : pool->scripts) {
    if (!script->pool->forked()) delete script;
  }
  delete pool;
}

tp_status tp_serve(const char* options, int64_t linger_ms, int32_t stop_descriptor,
                   tp_error** error) {
  return guarded(error, [&] {
    shared::serve(text_or_empty(options), from_timeout_ms(linger_ms), stop_descriptor);
  });
}

tp_status tp_shared_stats(const char* name, char** json, tp_error** error) {
  return guarded(error, [&] {
    char*& out = output(json, "json");
    out = copy_text(shared::ask_for_statistics(shared::Address(&require(name, "name"))));
  });
}

tp_status tp_shared_reload(const char* name, tp_error** error) {
  return guarded(error, [&] { shared::ask_to_reload(shared::Address(&require(name, "name"))); });
}

tp_status tp_shared_stop(const char* name, tp_error** error) {
  return guarded(error, [&] { shared::ask_to_stop(shared::Address(&require(name, "name"))); });
}
