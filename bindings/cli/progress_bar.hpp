#pragma once

#include <chrono>
#include <cstdint>

namespace polypool::cli {

// One line on stderr, if that is a terminal.
class ProgressBar {
 public:
  static constexpr int kRefreshMs = 100;

  // `total_bytes` is 0 where the input's size is unknown.
  explicit ProgressBar(uint64_t total_bytes);
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  bool is_shown() const { return is_shown_; }
  // A line that took so many bytes of the input has finished.
  void count(uint64_t bytes, bool has_failed);
  // An earlier run did this one, so it says nothing about the rate.
  void skip(uint64_t bytes);
  void update();
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  uint64_t total_bytes_;
  uint64_t done_bytes_ = 0;
  uint64_t skipped_bytes_ = 0;
  uint64_t done_ = 0;
  uint64_t skipped_ = 0;
  uint64_t failed_ = 0;
  bool is_shown_;
  bool is_drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_at_ = start_;
};

}  // namespace polypool::cli
