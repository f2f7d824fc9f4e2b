// The frames between a pool and a worker, and the descriptors that a worker starts with.
#pragma once

#include <polypool.h>

#include <cstdint>

namespace polypool::worker {

enum Descriptor : uint8_t {
  kMemoryFd = 3,
  kSocketFd = 4,
  kCourierFd = 5,
  kBellFd = 6,
  kHostFd = 7,    // readable once the pool's process has ended
  kStderrFd = 8,  // the real one: until the worker joins, 2 is a file that the pool can quote
};

inline constexpr uint16_t kPreloadSeat = 0;
inline constexpr uint32_t kStreamWindow = 16;

// ---- To the worker, in this order at first ----

struct Config {  // with what tp_worker_config gives
  static constexpr uint8_t kType = 1;
  int64_t value_limit;
  int64_t retire_memory;
  uint32_t concurrency;
  int32_t file_mask;  // or -1 to leave it
};

struct Define {  // with the script's path, then the function's name
  static constexpr uint8_t kType = 2;
  uint32_t entry;
  uint32_t path_size;
  uint8_t has_name;
};

struct Offer {  // with the argument, or for a batch a list of them
  static constexpr uint8_t kType = 3;
  enum Flag : uint8_t { kTimed = 1, kStreams = 2, kReports = 4, kLoadOnly = 8, kBatch = 16 };
  uint32_t entry = 0;
  uint32_t serial = 0;  // of a batch
  uint16_t seat = 0;
  uint8_t format = 0;
  uint8_t flags = 0;
};

struct Go {  // answered with Ready
  static constexpr uint8_t kType = 4;
};

// ---- To the pool ----

struct Ready {
  static constexpr uint8_t kType = 5;
};

struct Result {  // with the value or an error record. A batch has one for each item
  static constexpr uint8_t kType = 6;
  int64_t began;
  int64_t ended;
  uint16_t seat;
  uint8_t status;
  uint8_t format;
  uint8_t retiring;  // this worker will claim nothing more
};

struct Message {  // with the value
  static constexpr uint8_t kType = 7;
  uint16_t seat;
  uint8_t is_item;  // or else progress
  uint8_t format;
};

struct LastWords {  // with an error record
  static constexpr uint8_t kType = 8;
};

struct Here {  // the answer to a roll call
  static constexpr uint8_t kType = 9;
};

struct Interruptible {
  static constexpr uint8_t kType = 10;
  int32_t signal;
};

constexpr bool is_result_status(tp_status status) {
  return status == TP_OK || status == TP_LOAD_FAILED || status == TP_SCRIPT_ERROR ||
         status == TP_BAD_VALUE || status == TP_WORKER_DIED || status == TP_SYSTEM;
}

}  // namespace polypool::worker
