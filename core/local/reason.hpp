// Why a worker has exited.
#pragma once

#include <array>
#include <cstdint>

namespace polypool::local {

enum class Reason : uint8_t {
  Idle,
  Closed,
  Recycled,
  Reload,
  Sigterm,
  Evicted,
  Crash,
  Stopped,
  Memory,
  Unresponsive,
  StartFailed,
};

// Indexed by reason.
inline constexpr std::array kReasonNames = {"idle",    "closed",       "recycled",    "reload",
                                            "sigterm", "evicted",      "crash",       "stopped",
                                            "memory",  "unresponsive", "start_failed"};

}  // namespace polypool::local
