// What `run` and `map` share: a pool and one script.
#pragma once

#include <memory>
#include <vector>

#include "answer.hpp"
#include "commands.hpp"

namespace polypool::cli {

struct Event {
  int32_t type;       // each item of a map has a TP_EVENT_OUTCOME of its own,
  uint64_t position;  // and this says which item it is
  Answer answer;      // or a line that the item printed
};

class Session {
 public:
  explicit Session(const Work& work);

  // A session has one task, or one map. The map lasts as long as the session.
  void submit(std::string_view json);
  tp_map* open_map(int64_t window);
  // Prints progress messages to stderr, and returns the other events.
  std::vector<Event> drain();
  void acknowledge() { tp_queue_ack(queue_.get(), kTag, 1); }
  void cancel(int32_t mode) { tp_queue_cancel(queue_.get(), kTag, mode); }
  int descriptor();
  int64_t limit(int32_t which) { return tp_limit(pool_.get(), which); }

 private:
  template <typename T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;

  static constexpr uint64_t kTag = 0;

  void read_event(int32_t index, std::vector<Event>& events);
  Answer answer_of(std::string_view value) const;

  bool raw_;
  Owned<tp_pool> pool_{nullptr, tp_destroy};
  Owned<tp_script> script_{nullptr, tp_script_free};
  Owned<tp_queue> queue_{nullptr, tp_queue_free};
  Owned<tp_map> map_{nullptr, [](tp_map* map) { tp_map_free(map, TP_CANCEL_ANY); }};
};

}  // namespace polypool::cli
