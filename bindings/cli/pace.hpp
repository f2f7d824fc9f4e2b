#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace polypool::cli {

// How many lines `map` lets into the pool, where a failure must stop it.
//
// A worker starts the line that waits on its bench before we can hear that its last one failed. So
// none may wait, unless lines are so quick that a round trip for each would be most of the work.
class Pace {
 public:
  explicit Pace(int64_t slots) : slots_(slots) {}

  void count_finished() { ++finished_; }

  int64_t most_in_pool() {
    const Clock::time_point now = Clock::now();
    if (finished_ >= kSample || now - since_ > kQuickSample) {
      is_quick_ = now - since_ <= finished_ * kQuickSample / kSample;
      finished_ = 0;
      since_ = now;
    }
    return is_quick_ ? std::max(slots_, kMostAhead) : slots_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr int64_t kMostAhead = 4096;
  static constexpr int64_t kSample = 64;
  static constexpr std::chrono::microseconds kQuickSample{32'000};

  int64_t slots_;
  int64_t finished_ = 0;
  Clock::time_point since_ = Clock::now();
  bool is_quick_ = false;
};

}  // namespace polypool::cli
