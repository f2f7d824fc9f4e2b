#include "local/statistics.hpp"

#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

namespace polypool::local {

void Histogram::add(Nanos time) {
  const auto value = static_cast<uint64_t>(std::max(time, 0ns).count());
  const int shift = std::max(0, static_cast<int>(std::bit_width(value)) - kBits - 1);
  ++counts_[(shift << kBits) + (value >> shift)];
  ++total_;
}

double Histogram::percentile_ms(double fraction) const {
  auto rank = static_cast<int64_t>(std::ceil(fraction * static_cast<double>(total_)));
  for (int bucket = 0; total_ > 0 && bucket < std::ssize(counts_); ++bucket) {
    rank -= counts_[bucket];
    if (rank > 0) continue;
    const int shift = std::max(0, (bucket >> kBits) - 1);
    return std::ldexp(bucket - (shift << kBits) + 0.5, shift) / 1e6;
  }
  return 0;
}

void add_ledger(nlohmann::ordered_json& report, const Ledger& ledger) {
  report["shared_values"] = ledger.values.load();
  report["shared_bytes"] = ledger.bytes.load();
}

void Statistics::ran(Nanos waited, Nanos worked) {
  wait_.add(waited);
  run_.add(worked);
  busy_ += worked;
}

void Statistics::add_to(nlohmann::ordered_json& report, Nanos now, int64_t capacity) const {
  report["completed"] = by_status_[TP_OK];
  auto& failed = report["failed"] = nlohmann::ordered_json::object();
  for (size_t status = TP_OK + 1; status < by_status_.size(); ++status) {
    if (by_status_[status] > 0) failed[kStatusNames[status]] = by_status_[status];
  }
  report["utilization"] =
      std::min(1.0, busy_ / std::max(now - since_, 1ns) / static_cast<double>(capacity));
  for (const auto& [name, times] : {std::pair{"wait_ms", &wait_}, std::pair{"run_ms", &run_}}) {
    report[name] = {{"p50", times->percentile_ms(0.5)},
                    {"p90", times->percentile_ms(0.9)},
                    {"p99", times->percentile_ms(0.99)}};
  }
}

}  // namespace polypool::local
