// A shared pool's statistics, for people and for Prometheus.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace polypool::cli {

using Report = nlohmann::ordered_json;

Report fetch_report(const std::string& name);

// "js 2, lua 1" for an object, and "12 13" for an array.
std::string in_words(const Report& value);

// Each is a table with a heading and a blank line before it, or nothing if it has no row. A server
// of an earlier release has none.
std::string workers_table(const Report& report);
std::string clients_table(const Report& report);
std::string scripts_table(const Report& report);

std::string for_prometheus(const Report& report, const std::string& pool);

}  // namespace polypool::cli
