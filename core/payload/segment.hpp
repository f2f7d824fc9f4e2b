// A piece of anonymous shared memory, under an id that is the same in every process. It holds
// large payloads, or one shared value. Each process that was given it has a Segment of its own.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "base/alarm.hpp"
#include "os/memory.hpp"

namespace polypool {

// The ids of segments that have gone, until a channel has passed them on to its other end.
class Obituaries {
 public:
  // `alarm` may be null.
  explicit Obituaries(std::shared_ptr<Alarm> alarm) : alarm_(std::move(alarm)) {}

  void add(uint64_t id);
  bool any() const { return any_.load(std::memory_order_relaxed); }
  std::vector<uint64_t> take();

 private:
  const std::shared_ptr<Alarm> alarm_;
  std::atomic<bool> any_{false};
  std::mutex mutex_;
  std::vector<uint64_t> ids_;
};

// What a pool's shared values take.
struct Ledger {
  std::atomic<int64_t> values{0};
  std::atomic<int64_t> bytes{0};
};

// Thread-safe.
class Segment {
 public:
  // Throws unless `memory` is sealed at its size.
  Segment(uint64_t id, os::Fd memory);
  Segment(const Segment&) = delete;
  ~Segment();

  // Exact in a JavaScript number, and never 0.
  static uint64_t new_id();

  uint64_t id() const { return id_; }
  int fd() const { return memory_.get(); }
  size_t size() const { return size_; }
  // Maps it on first use.
  char* data();

  void report_end_to(const std::shared_ptr<Obituaries>& obituaries);
  // Once: it counts there until it goes.
  void charge_to(const std::shared_ptr<Ledger>& ledger);

 private:
  const uint64_t id_;
  const os::Fd memory_;
  const size_t size_;

  std::mutex mutex_;  // for all below
  os::Mapping mapping_;
  std::vector<std::weak_ptr<Obituaries>> mourners_;
  std::shared_ptr<Ledger> ledger_;
};

using Segments = std::vector<std::shared_ptr<Segment>>;

}  // namespace polypool
