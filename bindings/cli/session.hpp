// What `run` and `map` share: a pool, one script, and a stdout that holds only results.
#pragma once

#include <cstdio>
#include <memory>
#include <variant>
#include <vector>

#include "commands.hpp"
#include "failure.hpp"

namespace polypool::cli {

// JSON text, or why there is none.
using Answer = std::variant<std::string, Failure>;

struct Event {
  uint64_t tag;
  int32_t type;
  Answer answer;
};

class Session {
 public:
  explicit Session(const Work& work);

  void submit(uint64_t tag, std::string_view json);
  // Prints progress messages to stderr, and returns the other events.
  std::vector<Event> drain(int64_t timeout_ms);
  void acknowledge(uint64_t tag) { tp_queue_ack(queue_.get(), tag, 1); }
  int descriptor();
  int64_t limit(int32_t which) { return tp_limit(pool_.get(), which); }

  // As one line of stdout.
  void print(const std::string& json);
  void flush();
  bool prints_to_terminal() const;

 private:
  template <typename T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;

  bool raw_;
  Owned<FILE> results_;
  Owned<tp_pool> pool_{nullptr, tp_destroy};
  Owned<tp_script> script_{nullptr, tp_script_free};
  Owned<tp_queue> queue_{nullptr, tp_queue_free};
};

}  // namespace polypool::cli
