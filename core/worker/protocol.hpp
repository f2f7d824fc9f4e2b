// The frames between a pool and a worker, and the descriptors that a worker starts with.
#pragma once

#include <polypool.h>

#include <cstdint>

namespace polypool::worker {

enum Descriptor : uint8_t {
  kMemoryFd = 3,
  kSocketFd = 4,
  kBellFd = 5,
  kHostFd = 6,    // readable once the pool's process has ended
  kStderrFd = 7,  // the real one: until the worker joins, 2 is a file that the pool can quote
};

enum Frame : uint8_t {
  // To the worker, in this order at first.
  kConfig = 1,  // entry: concurrency; first: value limit; second: resident bytes to retire at
  kDefine,      // entry; first: the path's length; payload: the path, then the function's name
  kPreload,     // entry
  kGo,          // answered with kReady
  kTask,        // entry, seat, format, flags; payload: the argument

  // To the pool.
  kReady,
  kLoaded,     // status; payload: an error record
  kStarted,    // seat; first: when
  kItem,       // seat, format, payload
  kProgress,   // the same
  kResult,     // seat, status, format, flags, payload; first and second: when it began and ended
  kLastWords,  // payload: an error record
};

enum Flag : uint8_t {
  kNamed = 1,     // kDefine: it has a function's name
  kTimed = 2,     // kTask: send kStarted
  kStreams = 4,   // kTask
  kReports = 8,   // kTask: send kProgress
  kRetiring = 16  // kResult: this worker will claim nothing more
};

inline constexpr uint32_t kPreloadSeat = 0;
inline constexpr uint32_t kStreamWindow = 16;
// An error record may be this large under any limit on values.
inline constexpr int64_t kErrorAllowance = 4 << 20;

constexpr bool is_result_status(tp_status status) {
  return status == TP_OK || status == TP_LOAD_FAILED || status == TP_SCRIPT_ERROR ||
         status == TP_BAD_VALUE || status == TP_WORKER_DIED || status == TP_SYSTEM;
}

}  // namespace polypool::worker
