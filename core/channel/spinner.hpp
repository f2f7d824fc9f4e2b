#pragma once

#include <algorithm>
#include <thread>

#include "os/system.hpp"

namespace polypool::channel {

inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Waits without sleeping, for as long as that has been paying off. A sleep and its wake-up cost
// about 25 µs, against well under 1 µs for a spin that finds work. A spin can lose in two ways:
//  - It finds no work, and wastes kBudget. Each time doubles the waits that go straight to sleep.
//  - It yields to other busy programs, which keep the CPU for milliseconds, where a sleeper would
//    have been woken at once. Each time in a row lengthens the rest that follows.
class Spinner {
 public:
  template <typename Predicate>
  bool spin(Predicate done) {
    if (skips_left_ > 0) return --skips_left_, false;
    const Nanos start = os::now();
    if (start < rest_until_) return false;
    for (Nanos now = start; now - start < kBudget;) {
      for (int look = 0; look < 4; ++look) {
        if (done()) return skips_ = 0, true;
        relax();
      }
      // Whoever we wait for may need this very CPU.
      if (now - start > kBeforeYielding) std::this_thread::yield();
      if (const Nanos before = std::exchange(now, os::now()); now - before > kDisplaced) {
        return rest(before, now), done();
      }
    }
    skips_left_ = skips_ = std::min(2 * skips_ + 1, kMaxSkips);
    return false;
  }

 private:
  static constexpr Nanos kBudget = 100us;
  static constexpr Nanos kBeforeYielding = 1us;
  static constexpr int kMaxSkips = 255;
  static constexpr Nanos kDisplaced = 700us;
  static constexpr Nanos kInARow = 5ms;
  static constexpr Nanos kShortestRest = 250us;
  static constexpr Nanos kLongestRest = 250ms;

  void rest(Nanos displaced_at, Nanos now) {
    rest_ =
        displaced_at - rest_until_ < kInARow ? std::min(4 * rest_, kLongestRest) : kShortestRest;
    rest_until_ = now + rest_;
  }

  int skips_ = 0;
  int skips_left_ = 0;
  Nanos rest_ = kShortestRest;
  Nanos rest_until_{};
};

}  // namespace polypool::channel
