#include "flags.hpp"

#include "failure.hpp"

namespace polypool::cli {
namespace {

using nlohmann::json;

// What is not JSON stays text, so that the library can say what the option takes.
json value_of(const std::string& type, const std::string& text) {
  if (type == "text" || type == "choice") return text;
  if (text == "none" && (type == "limit" || type == "duration")) return nullptr;
  json parsed = json::parse(text.starts_with('.') ? '0' + text : text, nullptr, false);
  if (!parsed.is_discarded()) return parsed;
  if (type == "json") throw Failure(TP_INVALID, "not valid JSON: " + text);
  return type == "languages" ? json(CLI::detail::split(text, ',')) : json(text);
}

const char* placeholder(const std::string& type) {
  if (type == "integer" || type == "limit") return "N";
  if (type == "languages") return "LIST";
  return type == "duration" ? "SECONDS" : type == "json" ? "JSON" : "TEXT";
}

}  // namespace

void add_flags(CLI::App& command, const std::string& scope, json& options) {
  for (const json& option : json::parse(tp_option_table())) {
    if (option["scope"] != scope || option["name"] == "isolation") continue;
    std::string flag = "--" + option["name"].get<std::string>();
    std::ranges::replace(flag, '_', '-');
    const std::string type = option["type"];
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
      added =
          command.add_option_function<std::vector<std::string>>(flag, set, help + "; repeatable")
              ->allow_extra_args(false)
              ->type_name("TEXT");
    } else {
      const auto set = [&options, flag, type](const std::string& text) {
        options[flag] = value_of(type, text);
      };
      added =
          command.add_option_function<std::string>(flag, set, help)->type_name(placeholder(type));
    }
    added->group(scope == "task" ? "Task options" : "Pool options");
  }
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
