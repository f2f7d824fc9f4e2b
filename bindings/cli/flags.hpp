#pragma once

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>
#include <optional>

namespace polypool::cli {

// Gives a command one flag for each of the library's options in `scope`: "server", "client" or
// "task". Those that are used land in `options`, unchecked: the library checks them.
void add_flags(CLI::App& command, const std::string& scope, nlohmann::json& options);

// A time that is the command's own, in seconds.
void add_time(CLI::App& command, const std::string& flag, const std::string& help,
              std::optional<double>& seconds);

// As the JSON that the library takes.
std::string spelled_for_library(nlohmann::json options);

}  // namespace polypool::cli
