#pragma once

#include <functional>
#include <mutex>

namespace polypool {

// Wakes a pool's own thread, on behalf of things that may outlive that thread.
class Alarm {
 public:
  // An empty function unplugs it.
  void plug(std::function<void()> wake) {
    const std::lock_guard lock(mutex_);
    wake_ = std::move(wake);
  }

  void ring() {
    const std::lock_guard lock(mutex_);
    if (wake_) wake_();
  }

 private:
  std::mutex mutex_;
  std::function<void()> wake_;
};

}  // namespace polypool
