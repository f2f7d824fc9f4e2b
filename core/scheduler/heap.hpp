#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace polypool::sched {

inline constexpr uint32_t kNotInHeap = UINT32_MAX;

// The item with the least key first. Each item knows its place, so any can be taken out. The keys
// lie side by side, so sifting does not read the items.
template <typename Key, typename Item, uint32_t Item::* kPlace>
class MinHeap {
 public:
  bool empty() const { return entries_.empty(); }
  Item& top() const { return *entries_[0].item; }
  const Key& top_key() const { return entries_[0].key; }

  void push(const Key& key, Item& item) {
    entries_.push_back({key, &item});
    sift_up(entries_.size() - 1, entries_.back());
  }

  void erase(Item& item) {
    const size_t hole = item.*kPlace;
    const Entry last = entries_.back();
    entries_.pop_back();
    if (hole < entries_.size()) sift_up(sink(hole, last.key), last);
    item.*kPlace = kNotInHeap;
  }

  void for_each(const auto& visit) const {
    for (const Entry& entry : entries_) visit(*entry.item);
  }

 private:
  static constexpr size_t kChildren = 4;

  struct Entry {
    Key key;
    Item* item;
  };

  void put(size_t place, const Entry& entry) {
    entries_[place] = entry;
    entry.item->*kPlace = static_cast<uint32_t>(place);
  }

  void sift_up(size_t hole, const Entry entry) {
    while (hole > 0 && entry.key < entries_[(hole - 1) / kChildren].key) {
      put(hole, entries_[(hole - 1) / kChildren]);
      hole = (hole - 1) / kChildren;
    }
    put(hole, entry);
  }

  // Moves the hole down to where `key` may lie.
  size_t sink(size_t hole, const Key& key) {
    for (size_t first = hole * kChildren + 1; first < entries_.size();
         first = hole * kChildren + 1) {
      size_t least = first;
      for (size_t child = first + 1; child < std::min(first + kChildren, entries_.size()); ++child)
        least = entries_[child].key < entries_[least].key ? child : least;
      if (!(entries_[least].key < key)) break;
      put(hole, entries_[least]);
      hole = least;
    }
    return hole;
  }

  std::vector<Entry> entries_;
};

}  // namespace polypool::sched
