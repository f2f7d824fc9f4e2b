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
// about 25 µs, against well under 1 µs for a spin that finds work; a spin that finds none wastes
// kBudget, so each one doubles the number of waits that go straight to sleep.
class Spinner {
 public:
  template <typename Predicate>
  bool spin(Predicate done) {
    if (skips_left_ > 0) return --skips_left_, false;
    const Nanos start = os::now();
    for (Nanos spent{}; spent < kBudget; spent = os::now() - start) {
      // Whoever we wait for may need this very CPU.
      if (spent > kBeforeYielding) std::this_thread::yield();
      for (int look = 0; look < 4; ++look) {
        if (done()) return skips_ = 0, true;
        relax();
      }
    }
    skips_left_ = skips_ = std::min(2 * skips_ + 1, kMaxSkips);
    return false;
  }

 private:
  static constexpr Nanos kBudget = 100us;
  static constexpr Nanos kBeforeYielding = 1us;
  static constexpr int kMaxSkips = 255;

  int skips_ = 0;
  int skips_left_ = 0;
};

}  // namespace polypool::channel
