#pragma once

#include <algorithm>
#include <thread>

#include "os/system.hpp"

namespace polypool::channel {

// Waits without sleeping, for as long as that has been paying off. A sleep and its wake-up cost
// tens of microseconds, against well under one for a spin that finds work.
//  - Quick finds earn credit, to ride out a pause in a stream of small tasks.
//  - Each spin that finds nothing doubles the number of waits that go straight to sleep, until one
//    of those turns out to be short.
//  - A yield to another busy program loses the CPU for milliseconds, where a sleeper would have
//    been woken at once. For a while after that, spins are short and never yield.
class Spinner {
 public:
  // Counts work that was there without a wait. In a flood, every sleep is a loss.
  void served(size_t count) { served_ += count; }

  template <typename Predicate>
  bool spin(Predicate done) {
    if (std::exchange(served_, 0) >= kFlood) {
      *this = {};
      credit_ = kMostCredit;
    }
    const Nanos start = os::now();
    const bool is_crowded = start < crowded_until_;
    if (start - std::exchange(last_start_, start) < kBudget && !is_crowded)
      skips_left_ = skips_ = 0;
    if (skips_left_ > 0) {
      --skips_left_;
      return false;
    }

    for (Nanos now = start; now - start < (is_crowded ? kCrowdedBudget : kBudget + credit_);) {
      for (int look = 0; look < 4; ++look) {
        if (done()) {
          found_after(now - start);
          return true;
        }
        os::relax();
      }
      // Whoever we wait for may need this very CPU.
      if (now - start > kBeforeYielding && !is_crowded) std::this_thread::yield();
      if (const Nanos before = std::exchange(now, os::now()); now - before > kDisplaced) {
        note_crowd(before, now);
        return done();
      }
    }
    if (done()) return true;
    credit_ = 0ns;
    skips_left_ = skips_ = std::min(2 * skips_ + 1, kMaxSkips);
    return false;
  }

 private:
  static constexpr Nanos kBudget = 100us;
  static constexpr Nanos kBeforeYielding = 1us;
  static constexpr Nanos kEarned = 20us;
  static constexpr Nanos kMostCredit = 900us;
  static constexpr size_t kFlood = 16;
  static constexpr int kMaxSkips = 255;
  static constexpr Nanos kDisplaced = 1ms;
  static constexpr Nanos kCrowdedBudget = 40us;
  static constexpr Nanos kInARow = 20ms;
  static constexpr Nanos kShortestCrowd = 2ms;
  static constexpr Nanos kLongestCrowd = 500ms;

  void found_after(Nanos spent) {
    skips_ = 0;
    credit_ = std::clamp(credit_ + kEarned - spent, 0ns, kMostCredit);
  }

  void note_crowd(Nanos displaced_at, Nanos now) {
    const bool again = displaced_at - crowded_until_ < kInARow;
    crowd_ = again ? std::min(4 * crowd_, kLongestCrowd) : kShortestCrowd;
    crowded_until_ = now + crowd_;
  }

  size_t served_ = 0;
  Nanos last_start_{};
  Nanos credit_{};
  int skips_ = 0;
  int skips_left_ = 0;
  Nanos crowd_ = kShortestCrowd;
  Nanos crowded_until_{};
};

}  // namespace polypool::channel
