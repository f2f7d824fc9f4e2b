#include "pool/profile.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "options/stack.hpp"
#include "value/json.hpp"
#include "value/msgpack.hpp"

namespace polypool {
namespace {

namespace fs = std::filesystem;

constexpr std::array kThreadCounts = {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS",
                                      "BLIS_NUM_THREADS", "NUMEXPR_NUM_THREADS"};

// Shells and interpreters set these behind the user's back, and each differently.
constexpr std::array kNeverShared = {"_", "SHLVL", "PWD", "OLDPWD"};

// They name a descriptor that only the host has. Node aborts when it finds none there.
constexpr std::array kNeverInherited = {"NODE_CHANNEL_FD", "NODE_CHANNEL_SERIALIZATION_MODE",
                                        "POLYPOOL_HANDLES"};

void drop_per_process_variables(os::Environment& environment,
                                const std::vector<std::string>& more) {
  for (const char* name : kNeverShared) environment.erase(name);
  for (const std::string& name : more) environment.erase(os::variable_name(name));
  // Python adds this to its own environment when it finds no locale (PEP 538).
  if (os::value_of(environment, "LC_CTYPE") == "C.UTF-8") environment.erase("LC_CTYPE");
}

Host read_host(std::string_view json) {
  // This way round, its depth is checked.
  const auto description = nlohmann::json::from_msgpack(json_to_msgpack(json, "it"));
  Host host{"", description.value("flags", std::vector<std::string>()), ""};
  if (description.contains("data")) nlohmann::json::to_msgpack(description["data"], host.data);
  return host;
}

// `value` is MessagePack.
std::string with_entry(std::string map, const char* key, std::string_view value) {
  ++map[0];  // a small map's first byte holds its count
  return (map + pack_value(key)).append(value);
}

}  // namespace

Error cannot_load(const std::string& path, const std::string& why) {
  return {TP_LOAD_FAILED, "cannot load " + path + ": " + why};
}

Host Host::described(std::string_view json) {
  try {
    return options::with_stack_for(json, [&] { return read_host(json); });
  } catch (const std::exception& error) {
    throw Error(TP_INVALID, std::string("the description of a host is wrong: ") + error.what());
  }
}

Surroundings Surroundings::here(Hosts hosts) {
  return {os::environment(), os::working_directory(), std::move(hosts), os::file_mask(),
          os::file_identity(".")};
}

std::string Launch::template_config() const {
  std::vector<std::vector<char>> paths;  // as bytes, since they need not be UTF-8
  paths.reserve(preload.size());
  for (const std::string& path : preload) paths.emplace_back(path.begin(), path.end());
  return with_entry(config, "preload", pack_value(paths));
}

std::string Launch::identity() const {
  std::string text;
  const auto add = [&](const std::string& part) {
    text += std::to_string(part.size()) + ':' + part;
  };
  // The directory tells virtual environments apart, and the target one version from another.
  std::error_code ignored;
  const fs::path program = os::path_of(command.argv.at(0));
  add(os::text_of(fs::canonical(program.parent_path(), ignored)));
  add(os::text_of(fs::canonical(program, ignored)));
  for (const std::string& part : {language, command.directory, directory_identity, origin, config})
    add(part);
  add(std::to_string(file_mask.value_or(-1)));
  std::for_each(command.argv.begin() + 1, command.argv.end(), add);
  add(std::to_string(start_timeout.count()));
  for (const bool trait : {interleaves, forks, drains_on_sigterm}) text += trait ? '+' : '-';
  std::ranges::for_each(preload, add);
  text += '=';
  for (const auto& [name, value] : command.environment) {
    add(name);
    add(value);
  }
  return text;
}

Profile::Profile(std::string options_json, Surroundings surroundings)
    : options_json_(std::move(options_json)),
      surroundings_(std::move(surroundings)),
      options_(options::with_stack_for(options_json_, [&] {
        return options::read_pool_options(options_json_, os::usable_cpus());
      })) {
  for (const std::string& language : options_.pre_create) runtime(language);
}

const options::Runtime& Profile::runtime(const std::string& language) const {
  const auto found = options_.runtimes.find(language);
  if (found != options_.runtimes.end()) return found->second;
  std::string known;
  for (const auto& [name, runtime] : options_.runtimes) known += (known.empty() ? "" : ", ") + name;
  throw Error(TP_INVALID, "unknown language \"" + language + "\"; there are " + known);
}

std::string Profile::absolute(const std::string& path) const {
  return os::full_path(path, surroundings_.directory);
}

Script Profile::script(const std::string& path, std::string_view options_json) const {
  Script script;
  script.options = options::with_stack_for(options_json, [&] {
    return options::read_task_options(options_json, options_.task_defaults);
  });
  script.options_json = options_json;
  script.language = script.options.language;
  if (!script.language.empty()) runtime(script.language);
  if (path.empty()) throw Error(TP_INVALID, "the script's path is empty");
  script.path = os::full_path(path);
  os::file_stamp(script.path);
  if (script.language.empty()) script.language = language_of(script.path);
  const auto& alias = script.options.alias;
  script.title = {valid_utf8(alias.empty() ? script.path : alias[0]),
                  alias.empty() ? script.options.name.value_or("") : alias[1]};
  return script;
}

os::Environment Profile::environment_for(const options::Runtime& runtime, int64_t slots,
                                         const std::string& shared) const {
  os::Environment environment = surroundings_.environment;
  for (const char* name : kNeverInherited) environment.erase(name);
  if (!shared.empty()) {
    drop_per_process_variables(environment, options_.ignore_env);
    environment["POLYPOOL_SHARED"] = shared;
  }
  for (const auto& [name, value] : options_.env) environment[name] = value;
  for (const auto& [name, value] : runtime.environment) environment[name] = value;
  // The others fall back on OMP_NUM_THREADS, so a user who set that has set them all.
  if (!environment.contains(kThreadCounts[0])) {
    const std::string share = std::to_string(std::max<int64_t>(1, os::usable_cpus() / slots));
    for (const char* name : kThreadCounts) environment.emplace(name, share);
  }
  return environment;
}

std::string Profile::config(const std::string& language) const {
  std::string map = runtime(language).config;
  const auto host = surroundings_.hosts.find(language);
  if (host == surroundings_.hosts.end() || host->second.data.empty()) return map;
  return with_entry(map, "host", host->second.data);
}

Launch Profile::launch(const std::string& language, int64_t slots,
                       const std::string& shared) const {
  const options::Runtime& given = runtime(language);
  Launch launch{
      language,
      {command_line(language), environment_for(given, slots, shared), surroundings_.directory},
      config(language),
      {},
      given.interleaves,
      options_.threads && language == "js"};
  launch.forks = options_.forkserver && language == "python";
  launch.drains_on_sigterm = options_.drain_on_sigterm && !launch.thread;
  launch.start_timeout = options_.start_timeout;
  if (!shared.empty()) {
    launch.tracks_sources = true;
    if (given.is_built_in)
      launch.config = with_entry(launch.config, "tracks_sources", pack_value(true));
    launch.file_mask = surroundings_.file_mask;
    launch.directory_identity = surroundings_.directory_identity;
  }
  for (const std::string& path : options_.preload) {
    if (language_of(absolute(path)) == language) launch.preload.push_back(absolute(path));
  }
  return launch;
}

std::vector<std::string> Profile::languages_to_warm() const {
  std::set<std::string> languages(options_.pre_create.begin(), options_.pre_create.end());
  for (const auto& [language, runtime] : options_.runtimes) {
    if (!options_.pre_create_own) break;
    if (language == "luajit") continue;  // only for the scripts that name it
    const auto& hosts = surroundings_.hosts;
    if (hosts.empty() ? find_interpreter(language).has_value() : hosts.contains(language)) {
      languages.insert(language);
    }
  }
  for (const std::string& path : options_.preload) {
    os::file_stamp(absolute(path));
    languages.insert(language_of(absolute(path)));
  }
  if (options_.runs_inline) languages.erase(own_language());
  return {languages.begin(), languages.end()};
}

std::string Profile::own_language() const {
  const Hosts& hosts = surroundings_.hosts;
  const bool has_one_host = options_.own_language.empty() && hosts.size() == 1;
  return has_one_host ? hosts.begin()->first : options_.own_language;
}

}  // namespace polypool
