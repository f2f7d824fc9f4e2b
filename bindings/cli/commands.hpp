// Each returns the exit status, or throws a Failure.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace polypool::cli {

struct Work {
  std::string script;
  std::string pool_options;
  std::string task_options;
  bool raw = false;        // print text and bytes as they are
  bool is_serial = false;  // its tasks run one at a time
  std::string function;
  double grace_seconds = 0;  // as given, or infinity
};

// `arg` is JSON text, or "-" for stdin.
int run(const Work& work, const std::string& arg, bool streams);

struct MapSettings {
  std::vector<std::string> files;
  std::optional<std::string> journal;
  int64_t window = 0;
  bool lines = false;
  bool null_separated = false;
  bool keep_going = false;
  bool unordered = false;
};
int map(const Work& work, const MapSettings& settings);

int serve(const std::string& options, bool detach, std::optional<double> linger_seconds);
int stats(const std::string& name, bool as_json);
int stop(const std::string& name);

}  // namespace polypool::cli
