// Options with their defaults and presets applied.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "os/system.hpp"
#include "scheduler/model.hpp"

namespace polypool::options {

// What all the users of a pool have in common.
struct Sizing {
  sched::Limits limits;
  int64_t concurrency = 1;
  int64_t retire_memory = sched::kUnlimited;
  int64_t max_memory = sched::kUnlimited;
  int64_t max_value_size = int64_t{1} << 30;

  // Only then can a task be refused, or made to wait for room.
  bool has_policy() const {
    return limits.max_work != sched::kUnlimited && limits.policy != sched::Policy::NotDiscard;
  }
  // How many tasks keep the pool busy. Within max_work, so that one map never overloads it.
  int64_t window() const;

  bool operator==(const Sizing&) const = default;
};

struct Runtime {
  std::string command;
  std::vector<std::string> arguments;
  std::vector<std::string> extensions;
  os::Environment environment;
  bool interleaves = false;
  bool is_built_in = false;
  std::string config;  // what tp_worker_config gives
};

// A MessagePack map, or null.
using Context = std::shared_ptr<const std::string>;
// Throws TP_INVALID unless it is an object, and small enough.
Context read_context(std::string_view json);

struct TaskOptions {
  sched::Rules rules;
  std::optional<std::string> name;
  std::string language;
  std::vector<std::string> alias;  // nothing, or a script and a function
  int64_t worker_limit = sched::kUnlimited;
  Context context;
  bool progress = false;
  bool output = false;
  bool logs = false;
  bool broadcast = false;
  bool replay = false;
};

struct PoolOptions {
  Sizing sizing;
  std::string sizing_json;  // the options behind `sizing`, to start a server with
  sched::Rules task_defaults;
  std::map<std::string, Runtime> runtimes;  // the built-in languages too
  bool pre_create_own = false;
  std::vector<std::string> pre_create;
  std::vector<std::string> preload;
  bool threads = false;
  bool runs_inline = false;
  bool forkserver = false;
  bool drain_on_sigterm = false;
  Nanos start_timeout = kNever;
  std::optional<std::string> trace;
  std::optional<std::string> shared;
  std::vector<std::string> ignore_env;
  std::optional<std::vector<std::string>> exec_argv;
  std::string own_language;  // as far as the spelling tells
  os::Environment env;
};

// The task options that may differ for each task. Those that are not given stay their script's.
struct Terms {
  // From the arguments of tp_draft_terms. Throws TP_INVALID.
  static Terms from_numbers(double priority, double timeout_ms, double queue_timeout_ms,
                            double grace_ms, double retries);
  void apply_to(sched::Rules& rules) const;

  std::optional<std::string> key;
  std::optional<int32_t> priority;
  std::optional<int32_t> retries;
  std::optional<Nanos> timeout;
  std::optional<Nanos> queue_timeout;
  std::optional<Nanos> grace;
};

PoolOptions read_pool_options(std::string_view json, int cpus);
TaskOptions read_task_options(std::string_view json, const sched::Rules& defaults);

}  // namespace polypool::options
