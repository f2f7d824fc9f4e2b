// Prints `map`'s results, in the order that was asked for.
#pragma once

#include <deque>

#include "commands.hpp"
#include "input.hpp"
#include "output.hpp"

namespace polypool::cli {

class Results {
 public:
  Results(const MapSettings& settings, const Input& input, Output& output)
      : settings_(settings), input_(input), output_(output) {}

  // A Failure is only for --keep-going.
  void add(const Place& place, Answer answer);
  // Those that wait for an earlier line.
  size_t held() const { return held_; }
  bool is_full() const { return held_bytes_ >= kMostBytes; }
  // Prints them without it.
  void release();

 private:
  static constexpr size_t kMostBytes = 64 << 20;
  static constexpr size_t kUpkeep = 256;

  Answer labelled(const Place& place, const Answer& answer) const;
  void pass_first();

  const MapSettings& settings_;
  const Input& input_;
  Output& output_;
  uint64_t next_item_ = 0;
  std::deque<std::optional<std::string>> waiting_;  // for each item from that one on
  size_t held_ = 0;
  size_t held_bytes_ = 0;
};

}  // namespace polypool::cli
