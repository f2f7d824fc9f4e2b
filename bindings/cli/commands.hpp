// Each returns the exit status, or throws a Failure.
#pragma once

#include <cstdint>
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

// What is printed in place of a result: a stream's items, or a broadcast's replies.
enum class Parts : uint8_t { kNone, kItems, kReplies };

// `arg` is JSON text, or "-" for stdin.
int run(const Work& work, const std::string& arg, Parts parts);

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
int reload(const std::string& name);
int stop(const std::string& name);

enum class Form : uint8_t { kWords, kJson, kPrometheus };
int stats(const std::string& name, Form form);
int top(const std::string& name, std::optional<double> delay_seconds,
        std::optional<int64_t> frames);

struct ConfigQuery {
  bool library = false;
  bool include = false;
  bool cflags = false;
  bool libs = false;
};
int config(const ConfigQuery& query);

}  // namespace polypool::cli
