// What a pool has done over its whole life.
#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>

#include "base/status.hpp"
#include "base/time.hpp"
#include "payload/segment.hpp"

namespace polypool::local {

// Sixteen buckets for each power of two, so a percentile is within about 3%.
class Histogram {
 public:
  void add(Nanos time);
  // 0 while empty.
  double percentile_ms(double fraction) const;

 private:
  static constexpr int kBits = 4;
  std::array<int64_t, 64 << kBits> counts_{};
  int64_t total_ = 0;
};

// Those of its shared values.
void add_ledger(nlohmann::ordered_json& report, const Ledger& ledger);

class Statistics {
 public:
  explicit Statistics(Nanos now) : since_(now) {}

  void ended(tp_status status, int64_t count) { by_status_.at(status) += count; }
  void ran(Nanos waited, Nanos worked);
  // `capacity` is how many tasks the core slots can run at once.
  void add_to(nlohmann::ordered_json& report, Nanos now, int64_t capacity) const;

 private:
  Nanos since_;
  std::array<int64_t, kStatusNames.size()> by_status_{};
  std::chrono::duration<double> busy_{};
  Histogram wait_;
  Histogram run_;
};

}  // namespace polypool::local
