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

// A template starts with the same, but for these. Each request brings the descriptors that a worker
// has from kMemoryFd to kCourierFd, then its early stderr, then its line (os/nursery.hpp).
inline constexpr int kTemplateConfigFd = kMemoryFd;
inline constexpr int kTemplateRequestsFd = kSocketFd;

// For what a worker runs before it is ready.
inline constexpr uint16_t kWarmupSeat = 0;
inline constexpr uint32_t kStreamWindow = 16;

// ---- To the worker, in this order at first ----

struct Config {  // with what tp_worker_config gives
  static constexpr uint8_t kType = 1;
  enum Flag : uint8_t { kPrintsToPipes = 1, kTracksSources = 2, kDrainsOnSigterm = 4 };
  int64_t value_limit;
  int64_t retire_memory;
  int32_t file_mask;  // or -1 to leave it
  uint16_t concurrency;
  uint8_t flags;
};

struct Define {  // with the script's path, then the function's name
  static constexpr uint8_t kType = 2;
  uint32_t entry;
  uint32_t path_size;
  uint8_t has_name;
};

struct Offer {  // with the argument, or for a batch a list of them
  static constexpr uint8_t kType = 3;
  enum Flag : uint8_t {
    kTimed = 1,
    kStreams = 2,
    kReports = 4,
    kLoadOnly = 8,
    kBatch = 16,
    kPrints = 32,  // before the first of these, the pipes are in the courier
    kLogs = 64,
    kHasContext = 128,
  };
  uint64_t id = 0;  // of its first item
  uint32_t entry = 0;
  uint32_t serial = 0;  // of a batch
  uint16_t seat = 0;
  uint8_t format = 0;
  uint8_t flags = 0;
};

struct Context {  // with that of the offers that follow
  static constexpr uint8_t kType = 11;
};

struct Go {  // answered with Ready
  static constexpr uint8_t kType = 4;
};

// ---- To the pool ----

struct Ready {
  static constexpr uint8_t kType = 5;
  int64_t at;
  int32_t pid;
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

struct Message {  // with the value, or with printed bytes
  static constexpr uint8_t kType = 7;
  uint16_t seat;
  uint8_t event;  // TP_EVENT_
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

struct Loaded {  // a job's script, before its call
  static constexpr uint8_t kType = 12;
  int64_t duration;
  uint16_t seat;
};

struct Source {  // with the path of a file of code that the worker has loaded
  static constexpr uint8_t kType = 13;
  uint64_t stamp;
};

// The flag of an offer that asks for such events, or 0.
constexpr uint8_t flag_for(int32_t event) {
  switch (event) {
    case TP_EVENT_ITEM: return Offer::kStreams;
    case TP_EVENT_PROGRESS: return Offer::kReports;
    case TP_EVENT_STDOUT:
    case TP_EVENT_STDERR: return Offer::kPrints;
    case TP_EVENT_LOG: return Offer::kLogs;
    default: return 0;
  }
}

constexpr bool is_result_status(tp_status status) {
  return status == TP_OK || status == TP_LOAD_FAILED || status == TP_SCRIPT_ERROR ||
         status == TP_BAD_VALUE || status == TP_WORKER_DIED || status == TP_SYSTEM;
}

}  // namespace polypool::worker
