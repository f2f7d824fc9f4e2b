#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <string>

namespace polypool {

// A duration, or an instant of CLOCK_MONOTONIC, which all processes share.
using Nanos = std::chrono::nanoseconds;
using namespace std::chrono_literals;

inline constexpr Nanos kNever = Nanos::max();

constexpr Nanos after(Nanos instant, Nanos delay) {
  return delay >= kNever - instant ? kNever : instant + delay;
}

// The C ABI's timeouts: a negative one has no limit.
constexpr Nanos from_timeout_ms(int64_t ms) {
  return ms < 0 || ms > kNever / 1ms ? kNever : Nanos(ms * 1ms);
}

constexpr double to_ms(Nanos time) { return static_cast<double>(time.count()) / 1e6; }

// For messages.
inline std::string in_ms(Nanos time) {
  return std::to_string(std::chrono::ceil<std::chrono::milliseconds>(time).count()) + " ms";
}

// An option's time, which is not negative.
inline Nanos from_ms(double ms) {
  return ms >= static_cast<double>(kNever / 1ms) ? kNever : Nanos(std::llround(ms * 1e6));
}

}  // namespace polypool
