// Which language a script is in, and which program runs that.
#include <algorithm>
#include <array>
#include <iterator>
#include <sstream>

#include "pool/profile.hpp"

namespace polypool {
namespace {

namespace fs = std::filesystem;

struct BuiltIn {
  std::string_view language;
  std::string_view runner;
  std::string_view
      commands;  // the last is what a #! line starts with; none if the runner is a program
  std::string_view toolchain;
};

constexpr std::array<BuiltIn, 4> kBuiltIns = {{
    {"js", "node/runner/main.js", "node", "npm"},
    {"python", "python/runner.py", "python3 python", "SWIG 4.2+ and the headers of Python 3.11+"},
    {"lua", "lua/runner.lua", "lua5.4 lua54 lua", "SWIG 4.2+ and the headers of Lua 5.4"},
    {"native", "native/runner", "", "its runner of shared libraries"},
}};

const BuiltIn* built_in(std::string_view language) {
  const auto* found = std::ranges::find(kBuiltIns, language, &BuiltIn::language);
  return found == kBuiltIns.end() ? nullptr : found;
}

std::vector<std::string> words_of(std::string_view text) {
  std::istringstream stream{std::string(text)};
  return {std::istream_iterator<std::string>(stream), {}};
}

// "python3" for both "#!/usr/bin/python3 -u" and "#!/usr/bin/env -S python3 -u".
std::string interpreter_in_first_line(const std::string& path) {
  std::string line = os::first_line(path);
  if (line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
  if (!line.starts_with("#!")) return "";
  for (const std::string& word : words_of(line.substr(2))) {
    std::string name = fs::path(word).filename();
    if (name != "env" && !word.starts_with('-') && word.find('=') == std::string::npos) return name;
  }
  return "";
}

std::string runner_of(const BuiltIn& language) {
  const fs::path runners = os::library_directory() / "polypool";
  const fs::path runner = runners / language.runner;
  std::error_code ignored;
  if (fs::exists(runner, ignored)) return runner;
  if (!fs::exists(runners, ignored)) {
    throw Error(TP_LOAD_FAILED, "the library was copied without the directory of its runners, " +
                                    runners.string() + "; copy that too, or link to the library");
  }
  throw Error(TP_LOAD_FAILED, "this polypool was built without " + std::string(language.toolchain) +
                                  ", so it lacks " + runner.string());
}

}  // namespace

std::string Profile::language_of(const std::string& path) const {
  const std::string extension = fs::path(path).extension();
  std::string found;
  for (const auto& [language, runtime] : options_.runtimes) {
    const bool wins = found.empty() || !built_in(language);
    if (wins && std::ranges::count(runtime.extensions, extension) > 0) found = language;
  }
  if (!found.empty()) return found;

  const std::string interpreter = interpreter_in_first_line(path);
  for (const auto& [language, runtime] : options_.runtimes) {
    const BuiltIn* known = built_in(language);
    if (known && known->commands.empty()) continue;
    if (interpreter.starts_with(known ? words_of(known->commands).back() : language))
      return language;
  }
  throw cannot_load(path,
                    "neither its extension nor a #! line tells its language; "
                    "give the option \"language\"");
}

std::optional<std::string> Profile::find_interpreter(const std::string& language) const {
  const options::Runtime& given = runtime(language);
  const os::Environment& environment = surroundings_.environment;
  const std::string path = environment.contains("PATH") ? environment.at("PATH") : "/usr/bin:/bin";
  const auto find = [&](const std::string& command) {
    const bool is_path = command.find('/') != std::string::npos;
    return os::find_program(is_path ? absolute(command) : command, path);
  };
  if (!given.command.empty()) return find(given.command);

  std::vector<std::string> candidates;
  if (const auto host = surroundings_.hosts.find(language); host != surroundings_.hosts.end())
    candidates.push_back(host->second.interpreter);
  if (const std::string venv = os::value_of(environment, "VIRTUAL_ENV");
      language == "python" && !venv.empty()) {
    candidates.push_back(venv + "/bin/python3");
  }
  std::ranges::copy(words_of(built_in(language)->commands), std::back_inserter(candidates));
  for (const std::string& candidate : candidates) {
    if (auto found = find(candidate)) return found;
  }
  return std::nullopt;
}

// Where no binding is the host, as in C, `exec_argv` is for whichever language runs.
std::vector<std::string> Profile::flags_for(const std::string& language) const {
  const Hosts& hosts = surroundings_.hosts;
  const auto host = hosts.find(language);
  const bool is_own = options_.own_language.empty() ? hosts.empty() || host != hosts.end()
                                                    : options_.own_language == language;
  if (options_.exec_argv && is_own) return *options_.exec_argv;
  // Another interpreter may not know the host's flags.
  if (host == hosts.end() || !runtime(language).command.empty()) return {};
  return host->second.flags;
}

std::vector<std::string> Profile::command_line(const std::string& language) const {
  const options::Runtime& given = runtime(language);
  const BuiltIn* known = built_in(language);
  if (known && known->commands.empty() && given.command.empty()) return {runner_of(*known)};
  const auto interpreter = find_interpreter(language);
  if (!interpreter) {
    const std::string command =
        given.command.empty() ? words_of(known->commands)[0] : given.command;
    throw Error(TP_LOAD_FAILED, "cannot find the " + language + " interpreter \"" + command +
                                    "\"; put it on PATH, or name it in the option \"runtimes\"");
  }
  std::vector<std::string> words{*interpreter};
  if (known) std::ranges::copy(flags_for(language), std::back_inserter(words));
  std::ranges::copy(given.arguments, std::back_inserter(words));
  if (known) words.push_back(runner_of(*known));
  return words;
}

}  // namespace polypool
