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
  int32_t type;       // each item of a map has a TP_EVENT_OUTCOME of its own,
  uint64_t position;  // and this says which item it is
  Answer answer;
};

class Session {
 public:
  explicit Session(const Work& work);

  // A session has one task, or one map. The map lasts as long as the session.
  void submit(std::string_view json);
  tp_map* open_map(int32_t flags);
  // Prints progress messages to stderr, and returns the other events.
  std::vector<Event> drain(int64_t timeout_ms);
  void acknowledge() { tp_queue_ack(queue_.get(), kTag, 1); }
  int descriptor();
  int64_t limit(int32_t which) { return tp_limit(pool_.get(), which); }

  // As one line of stdout.
  void print(const std::string& json);
  void flush();
  bool prints_to_terminal() const;

 private:
  template <typename T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;

  static constexpr uint64_t kTag = 0;

  void read_event(int32_t index, std::vector<Event>& events);

  bool raw_;
  Owned<FILE> results_;
  Owned<tp_pool> pool_{nullptr, tp_destroy};
  Owned<tp_script> script_{nullptr, tp_script_free};
  Owned<tp_queue> queue_{nullptr, tp_queue_free};
  Owned<tp_map> map_{nullptr, [](tp_map* map) { tp_map_free(map, TP_CANCEL_ANY); }};
};

}  // namespace polypool::cli
