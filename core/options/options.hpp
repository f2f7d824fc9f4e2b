// Options with their defaults and presets applied.
#pragma once

#include <map>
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

  bool operator==(const Sizing&) const = default;
};

struct Runtime {
  std::string command;
  std::vector<std::string> arguments;
  std::vector<std::string> extensions;
  os::Environment environment;
  bool interleaves = false;
  std::string config;  // what tp_worker_config gives
};

struct TaskOptions {
  sched::Rules rules;
  std::optional<std::string> name;
  std::string language;
  bool stream = false;
  bool progress = false;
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
  std::optional<std::string> shared;
  std::vector<std::string> ignore_env;
};

PoolOptions read_pool_options(std::string_view json, int cpus);
TaskOptions read_task_options(std::string_view json, const sched::Rules& defaults);

}  // namespace polypool::options
