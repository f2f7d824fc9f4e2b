#pragma once

#include <algorithm>
#include <chrono>

#include "interrupts.hpp"

namespace polypool::cli {

// How long a command that is stopping waits for running tasks, before it cancels them.
class Grace {
 public:
  explicit Grace(double seconds) : length_(std::max(seconds, kLeastSeconds)) {}

  bool has_begun() const { return began_at_ != Clock::time_point(); }
  bool is_over() const { return is_over_; }
  void begin() { began_at_ = Clock::now(); }

  // True once: when the time is up, or at a second interrupt.
  bool ends_now() {
    if (!has_begun() || is_over_) return false;
    is_over_ = Clock::now() - began_at_ >= length_ || interrupts::count() > 1;
    return is_over_;
  }

  // How long to sleep before asking again.
  int patience_ms(int otherwise) const { return has_begun() ? kStepMs : otherwise; }

 private:
  using Clock = std::chrono::steady_clock;

  // Time for a shared pool's server to say which tasks had not started.
  static constexpr double kLeastSeconds = 0.1;
  static constexpr int kStepMs = 20;

  std::chrono::duration<double> length_;
  Clock::time_point began_at_;
  bool is_over_ = false;
};

}  // namespace polypool::cli
