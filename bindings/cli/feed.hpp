// The lines that are in the pool. The library batches and bounds them, and answers as each ends.
#pragma once

#include <unordered_map>

#include "input.hpp"
#include "session.hpp"

namespace polypool::cli {

class Feed {
 public:
  struct Line {
    Place place;
    std::string text;
  };

  Feed(Session& session, const MapSettings& settings);

  // How many lines to add now.
  int64_t room();
  // A refusal comes back as an event: the line's outcome, or the map's end.
  void add(const Place& place, std::string_view text);
  // Null once it has ended.
  const Place* find(uint64_t position) const;
  // The line that an outcome is about.
  Line take(uint64_t position);

  size_t size() const { return open_.size(); }
  // UINT64_MAX if it is empty.
  uint64_t first_item() const;
  void clear() { open_.clear(); }

 private:
  void add_text(std::string_view text);

  tp_map* map_;
  bool is_text_;
  bool keeps_text_;                          // of a line that may have to be added again
  std::unordered_map<uint64_t, Line> open_;  // by position
  uint64_t added_ = 0;
  int64_t unreported_ = 0;  // outcomes since the last tp_map_room
};

}  // namespace polypool::cli
