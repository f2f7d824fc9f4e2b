#include "options/options.hpp"

#include "base/error.hpp"
#include "options/reader.hpp"
#include "os/process.hpp"
#include "value/json.hpp"

namespace polypool::options {
namespace {

using nlohmann::json;
using Texts = std::vector<std::string>;

enum class Preset : uint8_t { Sync, Async, Cpu, Fixed, Single, None };

void require_at_most(const Reader& reader, const char* small, int64_t low, const char* large,
                     int64_t high) {
  if (low <= high) return;
  throw Error(TP_INVALID, reader.spelled(small) + " (" + std::to_string(low) +
                              ") must not be above " + reader.spelled(large) + " (" +
                              std::to_string(high) + ")");
}

Sizing read_sizing(const Reader& reader, int cpus) {
  const auto preset = static_cast<Preset>(reader.choice("preset").value_or(size_t(Preset::None)));
  const bool grows = preset == Preset::Sync || preset == Preset::Async;
  Sizing sizing;
  sched::Limits& limits = sizing.limits;

  const auto ceiling = reader.get<int64_t>("max_workers", kMostWorkers);
  int64_t core = std::min<int64_t>(preset == Preset::Single ? 1 : cpus, ceiling);
  if (preset == Preset::None && reader.has("max_workers")) core = ceiling;
  limits.core_workers = core = reader.get("core_workers", core);
  limits.max_workers = reader.get("max_workers", std::min(grows ? 4 * core : core, kMostWorkers));
  require_at_most(reader, "core_workers", core, "max_workers", limits.max_workers);
  if (!reader.get("expansion", preset != Preset::Cpu && preset != Preset::Fixed))
    limits.max_workers = core;
  limits.min_workers = reader.get("min_workers", limits.min_workers);
  require_at_most(reader, "min_workers", limits.min_workers, "max_workers", limits.max_workers);

  sizing.concurrency = reader.get<int64_t>("concurrency", preset == Preset::Async ? 64 : 1);
  limits.max_work = reader.limit("max_work");
  limits.expand_at = reader.limit("expand_at", limits.max_work != sched::kUnlimited
                                                   ? limits.max_work
                                                   : 2 * core * sizing.concurrency);
  limits.policy = static_cast<sched::Policy>(reader.choice("discard_policy").value_or(0));
  limits.max_idle_time = reader.duration("max_idle_time").value_or(limits.max_idle_time);
  limits.max_tasks_per_worker = reader.limit("max_tasks_per_worker");
  sizing.retire_memory = reader.limit("retire_memory");
  sizing.max_memory = reader.limit("max_memory");
  sizing.max_value_size = reader.get("max_value_size", sizing.max_value_size);
  return sizing;
}

sched::Rules read_rules(const Reader& reader, sched::Rules rules) {
  rules.timeout = reader.duration("timeout").value_or(rules.timeout);
  rules.queue_timeout = reader.duration("queue_timeout").value_or(rules.queue_timeout);
  rules.grace = reader.duration("grace").value_or(rules.grace);
  rules.retries = reader.get("retries", rules.retries);
  rules.priority = reader.get("priority", rules.priority);
  if (reader.has("key")) rules.key = reader.get<std::string>("key", "");
  return rules;
}

std::map<std::string, Runtime> read_runtimes(const Reader& reader) {
  json all = {
      {"js",
       {{"extensions", {".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".jsx", ".tsx"}},
        {"interleaves", true}}},
      {"python", {{"extensions", {".py"}}, {"interleaves", true}}},
      {"lua", {{"extensions", {".lua"}}}},
      {"luajit", json::object()},
      {"native", {{"extensions", {".so", ".dylib", ".dll"}}}},
  };
  std::map<std::string, Runtime> runtimes;
  for (const auto& built_in : all.items()) runtimes[built_in.key()].is_built_in = true;
  const json given = reader.get("runtimes", json::object());
  for (const auto& [language, runtime] : given.items()) {
    if (!all.contains(language) && !runtime.contains("command")) {
      throw Error(TP_INVALID, "runtimes." + language + " needs a command, as it is not built in");
    }
    all[language].update(runtime);
  }

  for (const auto& [language, fields] : all.items()) {
    Runtime& runtime = runtimes[language];
    runtime.command = fields.value("command", "");
    runtime.arguments = fields.value("arguments", Texts());
    runtime.environment = fields.value("environment", os::Environment());
    runtime.interleaves = fields.value("interleaves", false);
    for (const std::string& extension : fields.value("extensions", Texts())) {
      runtime.extensions.push_back(extension.starts_with('.') ? extension : "." + extension);
    }
    json config = json::object();
    if (reader.has("worker_data")) config["worker_data"] = reader.get("worker_data", json());
    if (fields.contains("data")) config["data"] = fields["data"];
    if (language == "python" && reader.has("preload_modules"))
      config["preload_modules"] = reader.get("preload_modules", json());
    json::to_msgpack(config, runtime.config);
  }
  return runtimes;
}

std::optional<int32_t> integer_term(const char* name, double value, int64_t min, int64_t max) {
  if (std::isnan(value)) return std::nullopt;
  const bool in_range = value >= static_cast<double>(min) && value <= static_cast<double>(max);
  if (in_range && value == std::floor(value)) return static_cast<int32_t>(value);
  throw Error(TP_INVALID, std::string(name) + " must be an integer from " + std::to_string(min) +
                              " to " + std::to_string(max) + ", not " + json(value).dump());
}

std::optional<Nanos> duration_term(const char* name, double ms) {
  if (std::isnan(ms)) return std::nullopt;
  if (ms >= 0) return from_ms(ms);
  throw Error(TP_INVALID, std::string(name) + " must be 0 or more, or null for no limit");
}

void require_small_context(size_t size) {
  if (size <= TP_MAX_CONTEXT_SIZE) return;
  throw Error(TP_INVALID, "context must be at most " + std::to_string(TP_MAX_CONTEXT_SIZE) +
                              " bytes, not " + std::to_string(size));
}

}  // namespace

int64_t Sizing::window() const {
  const int64_t busy = std::max<int64_t>(256, 4 * limits.max_workers * concurrency);
  return has_policy() ? std::min(busy, limits.max_work) : busy;
}

Terms Terms::from_numbers(double priority, double timeout_ms, double queue_timeout_ms,
                          double grace_ms, double retries) {
  return {std::nullopt,
          integer_term("priority", priority, INT32_MIN, INT32_MAX),
          integer_term("retries", retries, 0, kMostRetries),
          duration_term("timeout", timeout_ms),
          duration_term("the queue timeout", queue_timeout_ms),
          duration_term("grace", grace_ms)};
}

void Terms::apply_to(sched::Rules& rules) const {
  if (key) rules.key = key;
  rules.priority = priority.value_or(rules.priority);
  rules.retries = retries.value_or(rules.retries);
  rules.timeout = timeout.value_or(rules.timeout);
  rules.queue_timeout = queue_timeout.value_or(rules.queue_timeout);
  rules.grace = grace.value_or(rules.grace);
}

Context read_context(std::string_view text) {
  require_small_context(text.size());
  const size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos || text[start] != '{')
    throw Error(TP_INVALID, "context must be an object, not " + valid_utf8(text.substr(0, 64)));
  std::string packed;
  try {
    packed = json_to_msgpack(text, "context");
  } catch (const Error& error) {
    throw Error(TP_INVALID, error.what());
  }
  require_small_context(packed.size());  // a fraction takes more room than its text
  return std::make_shared<const std::string>(std::move(packed));
}

PoolOptions read_pool_options(std::string_view text, int cpus) {
  const Reader reader(text, kPool);
  PoolOptions options;
  options.sizing = read_sizing(reader, cpus);
  options.sizing_json = reader.only(kServer);
  options.task_defaults = read_rules(reader, {});
  options.runtimes = read_runtimes(reader);
  options.preload = reader.get("preload", Texts());
  options.ignore_env =
      reader.get("ignore_env", Texts{"NODE_UNIQUE_ID", "NODE_APP_INSTANCE", "pm_id",
                                     "INVOCATION_ID", "LISTEN_PID", "SYSTEMD_EXEC_PID"});
  if (reader.has("exec_argv")) options.exec_argv = reader.get("exec_argv", Texts());
  if (reader.spelling() == Spelling::Node) options.own_language = "js";
  if (reader.spelling() == Spelling::Python) options.own_language = "python";
  options.env = reader.get("env", os::Environment());
  if (reader.has("shared")) options.shared = reader.get<std::string>("shared", "");

  const json pre_create = reader.get("pre_create", json(false));
  options.pre_create_own = pre_create == true;
  if (pre_create.is_array()) options.pre_create = pre_create.get<Texts>();

  options.forkserver = reader.choice("start_method") == 1U;
  options.drain_on_sigterm = reader.get("drain_on_sigterm", false);
  if (options.forkserver && !os::kHasForks)
    throw Error(TP_INVALID, "start_method \"forkserver\" needs fork, which this system lacks");
  if (options.drain_on_sigterm && !os::kHasSignals)
    throw Error(TP_INVALID, "drain_on_sigterm needs signals, which this system lacks");
  options.start_timeout = reader.duration("start_timeout").value_or(kNever);
  if (reader.has("trace")) options.trace = reader.get<std::string>("trace", "");

  options.runs_inline = reader.choice("isolation") == 2U;
  options.threads = reader.choice("isolation") == 1U;
  if (options.threads && (reader.spelling() != Spelling::Node || options.shared)) {
    throw Error(TP_INVALID,
                reader.spelled("isolation") + " \"thread\" needs a private pool in Node");
  }
  return options;
}

TaskOptions read_task_options(std::string_view text, const sched::Rules& defaults) {
  const Reader reader(text, kTask);
  TaskOptions options;
  options.rules = read_rules(reader, defaults);
  if (reader.has("name")) options.name = reader.get<std::string>("name", "");
  options.language = reader.get<std::string>("language", "");
  options.rules.streams = reader.get("stream", false);
  options.progress = reader.get("progress", false);
  options.output = reader.get("output", false);
  // A worker's pipes tell no two tasks apart, so the pool must see one end before the next starts.
  options.rules.benches = !options.output;
  options.logs = reader.get("logs", false);
  options.worker_limit = reader.limit("worker_limit");
  if (const json context = reader.get("context", json()); !context.is_null())
    options.context = read_context(context.dump());

  options.alias = reader.get("alias", Texts());
  if (reader.has("alias") && options.alias.size() != 2)
    throw Error(TP_INVALID, "alias must hold a script and a function");
  options.broadcast = reader.get("broadcast", false);
  options.replay = reader.get("replay", false);
  if (options.replay && !options.broadcast)
    throw Error(TP_INVALID, "only a broadcast can have the option \"replay\"");
  return options;
}

}  // namespace polypool::options
