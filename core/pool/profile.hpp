// Who submits: a pool's options, and the surroundings that its scripts run in.
#pragma once

#include <memory>

#include "base/error.hpp"
#include "options/options.hpp"
#include "os/process.hpp"

namespace polypool {

struct Surroundings {
  os::Environment environment;
  std::string directory;
  std::map<std::string, std::string> hosts;  // languages of this process, and their interpreters
};

// A script file with its task options, checked. It never changes once prepared.
struct Script {
  std::string path;
  std::string language;
  std::string options_json;
  options::TaskOptions options;

  // Filled in by the pool.
  uint64_t number = 0;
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

  // Equal for launches whose workers can stand in for each other.
  std::string identity() const;
};

class Profile {
 public:
  Profile(std::string options_json, Surroundings surroundings);

  const options::PoolOptions& options() const { return options_; }
  const std::string& options_json() const { return options_json_; }
  const Surroundings& surroundings() const { return surroundings_; }

  // The path is resolved from the working directory.
  Script script(const std::string& path, std::string_view options_json) const;
  // `shared` names the shared pool that the worker will belong to, if any.
  Launch launch(const std::string& language, int64_t slots, const std::string& shared) const;
  // Those of `pre_create` and `preload`.
  std::vector<std::string> languages_to_warm() const;

 private:
  const options::Runtime& runtime(const std::string& language) const;
  std::string language_of(const std::string& path) const;
  std::optional<std::string> find_interpreter(const std::string& language) const;
  std::string absolute(const std::string& path) const;

  std::string options_json_;
  Surroundings surroundings_;
  options::PoolOptions options_;
};

Error cannot_load(const std::string& path, const std::string& why);

}  // namespace polypool
