// One vocabulary, spelled as each host would: max_idle_time_ms in C and Lua, maxIdleTime in Node,
// max_idle_time (seconds) in Python, --max-idle-time (seconds) in the CLI. A binding names its
// spelling in the option "spelling", and so needs to know no option itself.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace polypool::options {

enum class Spelling : uint8_t { C, Node, Python, Cli };

// Removes "spelling" from `options`.
Spelling take_spelling(nlohmann::json& options);

std::string spell(std::string_view name, bool is_duration, Spelling spelling);

// Milliseconds in one unit of a duration.
double unit_ms(Spelling spelling);

// Respells the keys of statistics that are written the C way.
nlohmann::ordered_json respell(const nlohmann::ordered_json& statistics, Spelling spelling);

}  // namespace polypool::options
