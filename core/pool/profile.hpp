// Who submits: a pool's options, and the surroundings that its scripts run in.
#pragma once

#include <memory>

#include "base/error.hpp"
#include "options/options.hpp"
#include "os/process.hpp"

namespace polypool {

// What a binding says of a language that this process runs.
struct Host {
  // From the JSON of tp_describe_host.
  static Host described(std::string_view json);

  std::string interpreter;
  std::vector<std::string> flags;
  std::string data;  // MessagePack, or nothing
};

using Hosts = std::map<std::string, Host>;

struct Surroundings {
  // This process's, as they are now.
  static Surroundings here(Hosts hosts);

  os::Environment environment;
  std::string directory;
  Hosts hosts;
  int file_mask = 022;
  std::string directory_identity{};
};

// What statistics, events and errors call a task. Both are valid UTF-8.
struct Title {
  auto operator<=>(const Title&) const = default;

  std::string script;
  std::string name;  // empty for the default function
};

// A script file with its task options, checked. It never changes once prepared.
struct Script {
  std::string path;
  std::string language;
  std::string options_json;
  std::string origin;  // see tp_script_find
  options::TaskOptions options;
  Title title;

  // Filled in by the pool.
  uint64_t number = 0;
  uint16_t tally = 0;  // its place in the statistics
  sched::Client* client = nullptr;
  std::shared_ptr<sched::Kind> kind;
};

// All that makes one worker differ from another.
struct Launch {
  std::string language;
  os::Command command;
  std::string config;
  std::vector<std::string> preload;
  bool interleaves = false;
  bool thread = false;
  bool forks = false;  // from a template
  bool drains_on_sigterm = false;
  Nanos start_timeout = kNever;
  // Only for a shared pool's workers. A private pool's have one client, whose child they are.
  bool tracks_sources = false;
  std::optional<int> file_mask{};
  std::string directory_identity{};
  std::string origin{};

  // What tp_template_open gives.
  std::string template_config() const;
  // Equal for launches whose workers can stand in for each other.
  std::string identity() const;
};

class Profile {
 public:
  Profile(std::string options_json, Surroundings surroundings);

  const options::PoolOptions& options() const { return options_; }
  const std::string& options_json() const { return options_json_; }
  const Surroundings& surroundings() const { return surroundings_; }
  // The file belongs to the process that first opened it.
  void forgo_trace() { options_.trace.reset(); }

  // The path is resolved from the working directory.
  Script script(const std::string& path, std::string_view options_json) const;
  // `shared` names the shared pool that the worker will belong to, if any.
  Launch launch(const std::string& language, int64_t slots, const std::string& shared) const;
  // What tp_worker_config gives.
  std::string config(const std::string& language) const;
  // Those of `pre_create` and `preload`.
  std::vector<std::string> languages_to_warm() const;
  // That of the binding which made the pool. Empty if that is not known.
  std::string own_language() const;

 private:
  const options::Runtime& runtime(const std::string& language) const;
  os::Environment environment_for(const options::Runtime& runtime, int64_t slots,
                                  const std::string& shared) const;
  std::string absolute(const std::string& path) const;

  // languages.cpp
  std::string language_of(const std::string& path) const;
  std::optional<std::string> find_interpreter(const std::string& language) const;
  std::vector<std::string> flags_for(const std::string& language) const;
  std::vector<std::string> command_line(const std::string& language) const;

  std::string options_json_;
  Surroundings surroundings_;
  options::PoolOptions options_;
};

Error cannot_load(const std::string& path, const std::string& why);

}  // namespace polypool
