#pragma once

#include <vector>

#include "value/msgpack.hpp"

namespace polypool {

// Goes through the parts of a value in the order of their bytes. It does not recurse, since a
// caller's thread may have a small stack.
class Walk {
 public:
  explicit Walk(const msgpack::object& root) : part_(&root) {}

  const msgpack::object& part() const { return *part_; }
  bool is_at_key() const { return !open_.empty() && open_.back().is_at_key(); }
  bool is_within_key() const { return is_at_key() || (!open_.empty() && open_.back().lies_in_key); }
  // Whether it starts an item or an entry that is not its container's first.
  bool follows_an_item() const {
    return !open_.empty() && open_.back().index > 0 && (is_at_key() || !open_.back().is_map());
  }

  // Goes into this part, or else past it. `close` gets each container that ends. False at the end.
  template <typename Close>
  bool advance(const Close& close) {
    const bool is_container =
        part_->type == msgpack::type::ARRAY || part_->type == msgpack::type::MAP;
    if (!is_container) return skip(close);
    open_.push_back({part_, is_within_key()});
    return settle(close);
  }

  template <typename Close>
  bool skip(const Close& close) {
    if (!open_.empty()) ++open_.back().index;
    return settle(close);
  }

  // ".items[3]", up to the first key that is itself on the way.
  std::string path() const {
    std::string path;
    for (const Level& level : open_) {
      if (level.is_at_key()) break;
      path += level.is_map() ? "." + level.entry().key.as<std::string>()
                             : "[" + std::to_string(level.index) + "]";
    }
    return path;
  }

 private:
  struct Level {
    bool is_map() const { return container->type == msgpack::type::MAP; }
    bool is_at_key() const { return is_map() && index % 2 == 0; }
    size_t size() const {
      return is_map() ? 2 * entries(*container).size() : items(*container).size();
    }
    const msgpack::object_kv& entry() const { return entries(*container)[index / 2]; }
    const msgpack::object& part() const {
      if (!is_map()) return items(*container)[index];
      return is_at_key() ? entry().key : entry().val;
    }

    const msgpack::object* container;
    bool lies_in_key;
    size_t index = 0;  // in a map, it counts keys and values
  };

  template <typename Close>
  bool settle(const Close& close) {
    while (!open_.empty() && open_.back().index == open_.back().size()) {
      close(*open_.back().container);
      open_.pop_back();
      if (!open_.empty()) ++open_.back().index;
    }
    if (open_.empty()) return false;
    part_ = &open_.back().part();
    return true;
  }

  const msgpack::object* part_;
  std::vector<Level> open_;
};

}  // namespace polypool
