#pragma once

#include <atomic>
#include <thread>

#include "base/time.hpp"

namespace polypool {

// For a lock that is taken for each item of a batch, and nearly always by the same thread. It is
// cheaper than a std::mutex, since nobody is woken when it is let go: a waiter looks again.
class BriefMutex {
 public:
  void lock() {
    for (int attempt = 0; taken_.exchange(true, std::memory_order_acquire); ++attempt)
      attempt < kYields ? std::this_thread::yield() : std::this_thread::sleep_for(50us);
  }

  void unlock() { taken_.store(false, std::memory_order_release); }

 private:
  static constexpr int kYields = 16;

  std::atomic<bool> taken_{false};
};

}  // namespace polypool
