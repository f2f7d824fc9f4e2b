#include "units.hpp"

#include <cctype>
#include <cmath>
#include <cstdlib>
#include <map>

namespace polypool::cli {
namespace {

std::optional<double> scaled(const std::string& text, const std::map<std::string, double>& units) {
  // Not from_chars, which macOS lacks for a double. And strtod alone would take hexadecimal too.
  const std::string digits = text.substr(0, text.find_first_not_of("0123456789.eE+-"));
  char* end = nullptr;
  const double number = std::strtod(digits.c_str(), &end);
  if (digits.empty() || *end != '\0' || !std::isfinite(number) || number < 0) return std::nullopt;
  std::string unit;
  for (const unsigned char letter : text.substr(digits.size())) {
    if (letter != ' ') unit += static_cast<char>(std::tolower(letter));
  }
  const auto found = units.find(unit);
  if (found == units.end()) return std::nullopt;
  return number * found->second;
}

}  // namespace

std::optional<double> seconds_in(const std::string& text) {
  return scaled(
      text, {{"", 1}, {"ms", 0.001}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}});
}

std::optional<double> bytes_in(const std::string& text) {
  std::map<std::string, double> units = {{"", 1}, {"b", 1}};
  double factor = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    factor *= 1024;
    for (const char* suffix : {"", "b", "i", "ib"}) units[prefix + suffix] = factor;
  }
  const std::optional<double> bytes = scaled(text, units);
  if (!bytes) return std::nullopt;
  return std::floor(*bytes);
}

}  // namespace polypool::cli
