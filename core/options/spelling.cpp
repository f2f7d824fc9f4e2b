#include "options/spelling.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace polypool::options {

Spelling take_spelling(nlohmann::json& options) {
  const auto found = options.find("spelling");
  if (found == options.end()) return Spelling::C;
  const nlohmann::json name = std::move(*found);
  options.erase(found);
  if (name == "c") return Spelling::C;
  if (name == "node") return Spelling::Node;
  if (name == "python") return Spelling::Python;
  if (name == "cli") return Spelling::Cli;
  throw Error(TP_INVALID, "spelling must be one of c, node, python, cli");
}

std::string spell(std::string_view name, bool is_duration, Spelling spelling) {
  std::string spelled = spelling == Spelling::Cli ? "--" : "";
  for (size_t i = 0; i < name.size(); ++i) {
    if (name[i] == '_' && spelling == Spelling::Node) {
      spelled += static_cast<char>(name[++i] - 'a' + 'A');
    } else {
      spelled += name[i] == '_' && spelling == Spelling::Cli ? '-' : name[i];
    }
  }
  return is_duration && spelling == Spelling::C ? spelled + "_ms" : spelled;
}

double unit_ms(Spelling spelling) {
  return spelling == Spelling::Python || spelling == Spelling::Cli ? 1000 : 1;
}

nlohmann::ordered_json respell(const nlohmann::ordered_json& statistics, Spelling spelling) {
  nlohmann::ordered_json result;
  for (const auto& [key, value] : statistics.items()) {
    const bool is_duration = key.ends_with("_ms");
    auto& copy =
        result[spell(key.substr(0, key.size() - (is_duration ? 3 : 0)), is_duration, spelling)];
    copy = value;
    // The keys of any other object are data, such as languages.
    for (auto& part : copy) {
      if (is_duration) part = part.get<double>() / unit_ms(spelling);
      if (copy.is_array() && part.is_object()) part = respell(part, spelling);
    }
  }
  return result;
}

}  // namespace polypool::options
