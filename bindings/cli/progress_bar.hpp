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
  void update(uint64_t done, uint64_t failed, uint64_t done_bytes);
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  uint64_t total_bytes_;
  bool is_shown_;
  bool is_drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_at_ = start_;
};

}  // namespace polypool::cli
