#pragma once

#include <polypool.h>

#include <array>

namespace polypool {

// Indexed by status.
inline constexpr std::array<const char*, TP_SYSTEM + 1> kStatusNames = {
    "TP_OK",          "TP_PENDING", "TP_INVALID",      "TP_LOAD_FAILED", "TP_SCRIPT_ERROR",
    "TP_BAD_VALUE",   "TP_TIMEOUT", "TP_CANCELLED",    "TP_OVERLOADED",  "TP_DISCARDED",
    "TP_WORKER_DIED", "TP_CLOSED",  "TP_DISCONNECTED", "TP_SYSTEM"};

constexpr bool is_status(tp_status status) { return status >= TP_OK && status <= TP_SYSTEM; }

}  // namespace polypool
