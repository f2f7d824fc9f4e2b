// Which language a script is in, and which program runs that.
#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "pool/profile.hpp"

namespace polypool {
namespace {

namespace fs = std::filesystem;

struct BuiltIn {
  std::string_view language;
  std::string_view runner;
  std::string_view commands;  // the best first; none if the runner is a program
  std::string_view toolchain;
};

constexpr std::string_view kLuaCommands =
    "lua5.4 lua54 lua lua5.3 lua53 lua5.2 lua52 luajit lua5.1 lua51";

constexpr std::array<BuiltIn, 5> kBuiltIns = {{
    {"js", "node/runner/main.js", "node", "npm"},
    {"python", "python/runner.py", "python3 python", "SWIG 4.2+ and the headers of Python 3.11+"},
    {"lua", "lua/runner.lua", kLuaCommands, "SWIG 4.2+ and the headers of Lua"},
    {"luajit", "lua/runner.lua", "luajit", "SWIG 4.2+ and the headers of LuaJIT"},
    {"native", "native/runner", "", "its runner of shared libraries"},
}};

const BuiltIn* built_in(std::string_view language) {
  const auto* found = std::ranges::find(kBuiltIns, language, &BuiltIn::language);
  return found == kBuiltIns.end() ? nullptr : found;
}

bool same_in_any_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, ascii_lower, ascii_lower);
}

// An extension in its exact case comes first, then a language that the user has given it to.
std::string language_by_extension(const std::map<std::string, options::Runtime>& runtimes,
                                  const std::string& extension) {
  std::string found;
  int best = 0;
  for (const auto& [language, runtime] : runtimes) {
    const bool is_users = !built_in(language) || language == "luajit";
    for (const std::string& own : runtime.extensions) {
      const int rank = 1 + (own == extension ? 2 : 0) + (is_users ? 1 : 0);
      const bool wins = rank > best || (rank == best && is_users);
      if (!wins || !same_in_any_case(own, extension)) continue;
      found = language;
      best = rank;
    }
  }
  return found;
}

// "jit", a version such as "54", or nothing if the command's name does not tell.
std::string kind_of_lua(const std::string& command) {
  std::string name = os::file_name(command);
  if (name.starts_with("luajit")) return "jit";
  std::erase_if(name, [](char c) { return c < '0' || c > '9'; });
  return name.substr(0, 2);
}

// A Lua host gets no other kind than its own, and any other host one that this build can run.
bool is_fit_lua(const std::string& command, const std::string& host_kind) {
  const std::string kind = kind_of_lua(command);
  if (kind.empty()) return host_kind != "jit";
  if (!host_kind.empty()) return kind == host_kind;
  const std::string module = "native" + (kind == "jit" ? "51" : kind) + os::kModuleSuffix;
  const fs::path modules = os::library_directory() / "polypool/lua/polypool";
  std::error_code ignored;
  return fs::exists(modules / module, ignored) || !fs::exists(modules, ignored);
}

// Where nobody has named a built-in language's interpreter, the first of these that exists is it.
std::vector<std::string> usual_commands(const std::string& language, const Hosts& hosts) {
  std::vector<std::string> commands = words_of(built_in(language)->commands);
  if (language == "python" && os::kPrefersPlainPython) std::ranges::reverse(commands);
  if (language != "lua") return commands;
  const auto host = hosts.find(language);
  const std::string host_kind = host == hosts.end() ? "" : kind_of_lua(host->second.interpreter);
  std::erase_if(commands, [&](const std::string& each) { return !is_fit_lua(each, host_kind); });
  return commands;
}

// "python3" for both "#!/usr/bin/python3 -u" and "#!/usr/bin/env -S python3 -u".
std::string interpreter_in_first_line(const std::string& path) {
  std::string line = os::first_line(path);
  if (line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
  if (!line.starts_with("#!")) return "";
  for (const std::string& word : words_of(line.substr(2))) {
    std::string name = os::file_name(word);
    if (name != "env" && !word.starts_with('-') && word.find('=') == std::string::npos) return name;
  }
  return "";
}

std::string runner_of(const BuiltIn& language) {
  const fs::path runners = os::library_directory() / "polypool";
  fs::path runner = (runners / language.runner).make_preferred();
  if (language.commands.empty()) runner += os::kProgramSuffix;
  std::error_code ignored;
  if (fs::exists(runner, ignored)) return os::text_of(runner);
  if (!fs::exists(runners, ignored)) {
    throw Error(TP_LOAD_FAILED, "the library was copied without the directory of its runners, " +
                                    os::text_of(runners) +
                                    "; copy that too, or link to the library");
  }
  throw Error(TP_LOAD_FAILED, "this polypool was built without " + std::string(language.toolchain) +
                                  ", so it lacks " + os::text_of(runner));
}

}  // namespace

std::string Profile::language_of(const std::string& path) const {
  std::string found =
      language_by_extension(options_.runtimes, os::text_of(os::path_of(path).extension()));
  if (!found.empty() && found != "lua") return found;

  const std::string interpreter = interpreter_in_first_line(path);
  if (interpreter.starts_with("luajit")) {
    const bool lua_will_do = runtime("luajit").command.empty() &&
                             kind_of_lua(find_interpreter("lua").value_or("")) == "jit";
    return lua_will_do ? "lua" : "luajit";
  }
  if (!found.empty()) return found;
  for (const auto& [language, runtime] : options_.runtimes) {
    if (language == "native") continue;
    if (interpreter.starts_with(language == "js" ? "node" : language)) return language;
  }
  throw cannot_load(path,
                    "neither its extension nor a #! line tells its language; "
                    "give the option \"language\"");
}

std::optional<std::string> Profile::find_interpreter(const std::string& language) const {
  const options::Runtime& given = runtime(language);
  const os::Environment& environment = surroundings_.environment;
  const std::string path =
      environment.contains("PATH") ? environment.at("PATH") : os::kUsualSearchPath;
  const auto find = [&](const std::string& command) {
    const bool is_path = os::path_of(command).has_parent_path();
    return os::find_program(is_path ? absolute(command) : command, path);
  };
  if (!given.command.empty()) return find(given.command);

  std::vector<std::string> candidates;
  if (const auto host = surroundings_.hosts.find(language); host != surroundings_.hosts.end())
    candidates.push_back(host->second.interpreter);
  if (const std::string venv = os::value_of(environment, "VIRTUAL_ENV");
      language == "python" && !venv.empty()) {
    candidates.push_back(venv + '/' + os::kVenvPython);
  }
  std::ranges::copy(usual_commands(language, surroundings_.hosts), std::back_inserter(candidates));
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
    std::string command = given.command;
    if (command.empty()) {
      const std::vector<std::string> usual = usual_commands(language, surroundings_.hosts);
      command = usual.empty() ? language : usual[0];
    }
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
