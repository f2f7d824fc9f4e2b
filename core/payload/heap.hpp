// Where one producer's large payloads live. Thread-safe.
//
// Copying into memory that was touched before is ten times faster than into fresh memory. So a
// freed block is kept for the next value of its size, and given back once it has gone unused.
// Sizes are rounded up generously, which costs only address space.
#pragma once

#include <deque>
#include <map>

#include "base/time.hpp"
#include "payload/payload.hpp"

namespace polypool {

class Heap : public std::enable_shared_from_this<Heap> {
 public:
  static constexpr Nanos kTrimAfter = 1s;

  // `alarm` rings when there is something to trim again. It may be null.
  explicit Heap(std::shared_ptr<Alarm> alarm) : alarm_(std::move(alarm)) {}

  // A block whose size is what it can hold, which is at least `size`.
  std::shared_ptr<Block> allocate(size_t size);
  Payload copy(std::string_view bytes);
  // As it is, if it can cross a channel so.
  Payload fit_to_send(Payload payload);

  // Whether trim has work, now or later.
  bool holds_memory() const { return holds_memory_.load(std::memory_order_relaxed); }
  size_t bytes_on_loan();
  // Gives back what has gone unused. It may take long, so hold no other lock.
  void trim(Nanos now);
  // From now on nothing is kept.
  void close();

 private:
  class OwnBlock;

  // One segment, cut into blocks of one size.
  struct Slab {
    std::shared_ptr<Segment> segment;
    size_t capacity;
    size_t blocks;
    std::vector<size_t> untouched{};  // offsets
  };

  struct Spot {
    std::shared_ptr<Slab> slab;
    Place place;
    size_t size = 0;  // of its last value
    Nanos freed_at{};
  };

  struct SizeClass {
    std::vector<std::shared_ptr<Slab>> slabs;
    std::deque<Spot> spare;  // oldest first
  };

  Spot find_spot(size_t capacity);
  void add_slab(SizeClass& sizes, size_t capacity);
  void take_back(Spot spot);
  void shelve(Spot spot);
  void collect_loans(size_t most);
  bool is_in_use(const Slab& slab);

  const std::shared_ptr<Alarm> alarm_;
  std::atomic<bool> holds_memory_{false};
  std::atomic<uint64_t> loans_{0};

  std::mutex mutex_;                     // for all below
  std::map<size_t, SizeClass> classes_;  // by capacity
  std::deque<Spot> on_loan_;
  size_t bytes_on_loan_ = 0;
  bool closed_ = false;
};

}  // namespace polypool
