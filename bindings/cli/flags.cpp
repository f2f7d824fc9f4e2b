#include "flags.hpp"

#include "failure.hpp"
#include "units.hpp"

namespace polypool::cli {
namespace {

using nlohmann::json;

// What is not JSON stays text, so that the library can say what the option takes.
json value_of(const std::string& type, const std::string& text) {
  if (type == "text" || type == "choice") return text;
  const bool may_be_none = type == "limit" || type == "duration" || type == "size";
  if (text == "none" && may_be_none) return nullptr;
  if (const auto seconds = seconds_in(text); seconds && type == "duration") return *seconds;
  if (const auto bytes = bytes_in(text); bytes && type == "size") return *bytes;
  const auto bound_depth = [](int depth, json::parse_event_t, const json&) {
    if (depth <= TP_MAX_DEPTH) return true;
    throw Failure(TP_INVALID,
                  "an option is nested deeper than " + std::to_string(TP_MAX_DEPTH) + " levels");
  };
  json parsed = json::parse(text, bound_depth, false);
  if (!parsed.is_discarded()) return parsed;
  if (type == "json") throw Failure(TP_INVALID, "not valid JSON: " + text);
  return type == "languages" ? json(CLI::detail::split(text, ',')) : json(text);
}

const char* placeholder(const std::string& type) {
  if (type == "integer" || type == "limit") return "N";
  if (type == "languages") return "LIST";
  if (type == "duration") return "TIME";
  if (type == "size") return "SIZE";
  return type == "json" ? "JSON" : "TEXT";
}

bool is_for_bindings(const std::string& name) {
  return name == "isolation" || name == "output" || name == "logs" || name == "alias";
}

// The library has no type for a number of bytes.
std::string type_of(const json& option) {
  const std::string name = option["name"];
  return name.ends_with("_memory") || name.ends_with("_size") ? "size" : option["type"];
}

// As env(1) takes them.
json variables_of(const std::vector<std::string>& assignments) {
  json variables = json::object();
  for (const std::string& assignment : assignments) {
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos)
      throw Failure(TP_INVALID, "--env takes NAME=VALUE, not " + assignment);
    variables[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  return variables;
}

template <typename Set>
CLI::Option* add_repeatable(CLI::App& command, const std::string& flag, const std::string& help,
                            const Set& set) {
  return command.add_option_function<std::vector<std::string>>(flag, set, help + "; repeatable")
      ->allow_extra_args(false);
}

}  // namespace

void add_flags(CLI::App& command, const std::string& scope, json& options) {
  for (const json& option : json::parse(tp_option_table())) {
    if (option["scope"] != scope || is_for_bindings(option["name"])) continue;
    std::string flag = "--" + option["name"].get<std::string>();
    std::ranges::replace(flag, '_', '-');
    const std::string type = type_of(option);
    const std::string help = option["help"];
    CLI::Option* added = nullptr;
    if (type == "boolean") {
      const auto set = [&options, flag](int64_t count) { options[flag] = count > 0; };
      added = command.add_flag_function(flag + (scope == "task" ? "" : ",!--no-" + flag.substr(2)),
                                        set, help);
    } else if (type == "texts") {
      const auto set = [&options, flag](const std::vector<std::string>& texts) {
        options[flag] = texts;
      };
      added = add_repeatable(command, flag, help, set)->type_name("TEXT");
    } else if (flag == "--env") {
      const auto set = [&options, flag](const std::vector<std::string>& assignments) {
        options[flag] = variables_of(assignments);
      };
      added = add_repeatable(command, flag, help, set)->type_name("NAME=VALUE");
    } else {
      const auto set = [&options, flag, type](const std::string& text) {
        options[flag] = value_of(type, text);
      };
      const std::string names = flag == "--core-workers" ? "-j," + flag + ",--jobs" : flag;
      added =
          command.add_option_function<std::string>(names, set, help)->type_name(placeholder(type));
    }
    added->group(scope == "task" ? "Task options" : "Pool options");
  }
}

void add_time(CLI::App& command, const std::string& flag, const std::string& help,
              std::optional<double>& seconds) {
  const auto set = [&seconds, flag](const std::string& text) {
    seconds = seconds_in(text);
    if (!seconds)
      throw Failure(TP_INVALID, flag + " must be a time, such as 30 or 5m, not " + text);
  };
  command.add_option_function<std::string>(flag, set, help)->type_name("TIME");
}

std::string spelled_for_library(json options) {
  options["spelling"] = "cli";
  try {
    return options.dump();
  } catch (const json::type_error&) {
    throw Failure(TP_INVALID, "an option is not UTF-8");
  }
}

}  // namespace polypool::cli
