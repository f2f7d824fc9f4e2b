#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace polypool::sched {

// Which worker each key lives on, for at least the kRemembered keys that were used last.
//
// Keys go into a young table. When that is full it becomes the old one, whose keys are forgotten
// unless they were used again in the meantime. So nothing is ever deleted or searched for.
class Homes {
 public:
  static constexpr size_t kRemembered = 1 << 15;

  // A worker's serial, or 0.
  uint32_t find(const std::string& key) const {
    const uint64_t hash = hash_of(key);
    const uint32_t serial = young_[place_in(young_, hash)].serial;
    return serial != 0 ? serial : old_[place_in(old_, hash)].serial;
  }

  void note(const std::string& key, uint32_t serial) {
    const uint64_t hash = hash_of(key);
    Entry& entry = young_[place_in(young_, hash)];
    used_ += entry.serial == 0;
    entry = {hash, serial};
    if (2 * used_ < young_.size()) return;
    used_ < kRemembered ? grow() : age();
  }

 private:
  struct Entry {
    uint64_t hash = 0;  // too many bits for two keys to share
    uint32_t serial = 0;
  };
  using Table = std::vector<Entry>;

  static uint64_t hash_of(const std::string& key) { return std::hash<std::string>()(key); }

  // Of the key, or of the free entry where it would go.
  static size_t place_in(const Table& table, uint64_t hash) {
    const size_t mask = table.size() - 1;
    size_t place = hash & mask;
    while (table[place].serial != 0 && table[place].hash != hash) place = (place + 1) & mask;
    return place;
  }

  void grow() {
    Table larger(2 * young_.size());
    for (const Entry& entry : young_) {
      if (entry.serial != 0) larger[place_in(larger, entry.hash)] = entry;
    }
    young_ = std::move(larger);
  }

  void age() {
    old_.swap(young_);
    young_.assign(old_.size(), {});
    used_ = 0;
  }

  Table young_ = Table(8);
  Table old_ = Table(1);
  size_t used_ = 0;
};

}  // namespace polypool::sched
