#pragma once

#include <algorithm>

#include "options/options.hpp"

namespace polypool::batch {

// How far a map reads ahead, where its caller has not said. Enough to keep the workers busy, more
// while items are quick, and fewer while they are large.
class Window {
 public:
  // For the items in flight, and again for the results that wait behind a slow one.
  static constexpr int64_t kMostBytes = 64 << 20;

  explicit Window(const options::Sizing& sizing)
      : usual_(sizing.window()),
        most_(sizing.has_policy() ? usual_ : std::max(usual_, kMostItems)),
        least_(std::min(usual_, 2 * sizing.limits.max_workers * sizing.concurrency)),
        items_(usual_) {}

  void note_argument(size_t size) { note(argument_size_, size); }

  void note_result(size_t size) {
    note(result_size_, size);
    has_seen_result_ = true;
  }

  void note_given(int64_t count, Nanos now) {
    given_ += count;
    if (now - since_ < kAhead && given_ < 2 * items_) return;
    const int64_t in_that_time = given_ * kAhead / std::max(now - since_, 1ns);
    items_ = std::clamp(std::min(in_that_time, 2 * items_), usual_, most_);
    given_ = 0;
    since_ = now;
  }

  int64_t items() const {
    if (!has_seen_result_) return std::min(usual_, 2 * least_);
    return std::clamp(kMostBytes / (1 + argument_size_ + result_size_), least_, items_);
  }

 private:
  static constexpr int64_t kMostItems = 8192;
  // It holds what the caller gets through in this time.
  static constexpr Nanos kAhead = 8ms;

  // Rises at once, and falls slowly.
  static void note(int64_t& usual, size_t size) {
    usual = std::max(static_cast<int64_t>(size), usual - usual / 8);
  }

  const int64_t usual_;
  const int64_t most_;
  const int64_t least_;
  int64_t items_;
  int64_t argument_size_ = 0;
  int64_t result_size_ = 0;
  bool has_seen_result_ = false;
  int64_t given_ = 0;
  Nanos since_{};
};

}  // namespace polypool::batch
