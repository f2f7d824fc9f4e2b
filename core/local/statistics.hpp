// What a pool has done: over its whole life, or since a reader last asked.
#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "base/status.hpp"
#include "base/time.hpp"
#include "local/reason.hpp"
#include "payload/segment.hpp"
#include "pool/profile.hpp"

namespace polypool::local {

// Sixteen buckets for each power of two, so a percentile is within about 3%.
class Histogram {
 public:
  void add(Nanos time);
  void add(const Histogram& other);
  // 0 while empty.
  double percentile_ms(double fraction) const;

 private:
  static constexpr int kBits = 4;
  // On the heap, as a report copies several, and its caller's stack may be small.
  std::vector<int64_t> counts_ = std::vector<int64_t>(64 << kBits);
  int64_t total_ = 0;
};

// Those of its shared values.
void add_ledger(nlohmann::ordered_json& report, const Ledger& ledger);

struct Times {
  void add(Nanos time) { add(Times{to_ms(time), time}); }
  void add(const Times& other) {
    sum_ms += other.sum_ms;
    max = std::max(max, other.max);
  }

  double sum_ms = 0;
  Nanos max{};
};

// Of one stretch of time.
struct Figures {
  struct OfScript {
    int64_t completed = 0;
    int64_t failed = 0;
    Times wait;
    Times run;
  };

  void add(const Figures& later);

  Nanos since{};
  std::vector<OfScript> scripts{};  // by tally
  std::array<int64_t, kStatusNames.size()> by_status{};
  Histogram wait{};
  Histogram run{};
  int64_t workers_started = 0;
  std::array<int64_t, kReasonNames.size()> worker_exits{};
};

// A task touches only the recent figures. Each report adds those to all others, and clears them.
class Statistics {
 public:
  explicit Statistics(Nanos now);

  // Beyond a bound, all further scripts have the same.
  uint16_t tally_for(const Title& title);
  void ended(uint16_t tally, tp_status status, int64_t count);
  void ran(uint16_t tally, Nanos waited, Nanos worked);
  void worker_started() { ++recent_.workers_started; }
  void worker_exited(Reason reason) { ++recent_.worker_exits.at(static_cast<size_t>(reason)); }

  // Since `reader` last asked, or with null since the start. `capacity` is how many tasks the core
  // slots can run at once.
  void add_to(nlohmann::ordered_json& report, const void* reader, Nanos now, int64_t capacity);
  void forget(const void* reader) { intervals_.erase(reader); }

 private:
  std::map<Title, uint16_t> tallies_;
  Figures recent_;
  Figures lifetime_;
  std::map<const void*, Figures> intervals_;  // by reader
};

}  // namespace polypool::local
