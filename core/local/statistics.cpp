#include "local/statistics.hpp"

#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

namespace polypool::local {
namespace {

using nlohmann::ordered_json;

constexpr size_t kMostScripts = 512;
constexpr uint16_t kOtherTally = 0;

void add_each(auto& counts, const auto& more) {
  for (size_t index = 0; index < counts.size(); ++index) counts[index] += more[index];
}

// Those from `first` on that are not 0.
ordered_json named(const auto& counts, const auto& names, size_t first) {
  ordered_json object = ordered_json::object();
  for (size_t index = first; index < counts.size(); ++index) {
    if (counts[index] > 0) object[names[index]] = counts[index];
  }
  return object;
}

ordered_json describe(const Times& times) {
  return {{"sum", times.sum_ms}, {"max", to_ms(times.max)}};
}

ordered_json describe(const Histogram& histogram, const Times& times) {
  // A bucket's middle may lie above all that is in it.
  const auto percentile = [&](double fraction) {
    return std::min(histogram.percentile_ms(fraction), to_ms(times.max));
  };
  ordered_json object = {
      {"p50", percentile(0.5)}, {"p90", percentile(0.9)}, {"p99", percentile(0.99)}};
  object.update(describe(times));
  return object;
}

}  // namespace

void Histogram::add(Nanos time) {
  const auto value = static_cast<uint64_t>(std::max(time, 0ns).count());
  const int shift = std::max(0, static_cast<int>(std::bit_width(value)) - kBits - 1);
  ++counts_[(shift << kBits) + (value >> shift)];
  ++total_;
}

void Histogram::add(const Histogram& other) {
  add_each(counts_, other.counts_);
  total_ += other.total_;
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

void Figures::add(const Figures& later) {
  scripts.resize(later.scripts.size());
  for (size_t tally = 0; tally < scripts.size(); ++tally) {
    scripts[tally].completed += later.scripts[tally].completed;
    scripts[tally].failed += later.scripts[tally].failed;
    scripts[tally].wait.add(later.scripts[tally].wait);
    scripts[tally].run.add(later.scripts[tally].run);
  }
  add_each(by_status, later.by_status);
  wait.add(later.wait);
  run.add(later.run);
  workers_started += later.workers_started;
  add_each(worker_exits, later.worker_exits);
}

Statistics::Statistics(Nanos now) : lifetime_{now} { tally_for({"(other)", ""}); }

uint16_t Statistics::tally_for(const Title& title) {
  if (tallies_.size() > kMostScripts && !tallies_.contains(title)) return kOtherTally;
  const uint16_t tally = tallies_.try_emplace(title, tallies_.size()).first->second;
  recent_.scripts.resize(tallies_.size());
  return tally;
}

void Statistics::ended(uint16_t tally, tp_status status, int64_t count) {
  recent_.by_status.at(status) += count;
  Figures::OfScript& script = recent_.scripts[tally];
  (status == TP_OK ? script.completed : script.failed) += count;
}

void Statistics::ran(uint16_t tally, Nanos waited, Nanos worked) {
  recent_.wait.add(waited);
  recent_.run.add(worked);
  recent_.scripts[tally].wait.add(waited);
  recent_.scripts[tally].run.add(worked);
}

void Statistics::add_to(ordered_json& report, const void* reader, Nanos now, int64_t capacity) {
  lifetime_.add(recent_);
  for (auto& [other, interval] : intervals_) interval.add(recent_);
  recent_ = {};
  recent_.scripts.resize(tallies_.size());
  Figures figures = lifetime_;
  if (reader)
    figures = std::exchange(intervals_.try_emplace(reader, lifetime_).first->second, {now});

  Figures::OfScript all;
  ordered_json scripts = ordered_json::array();
  for (const auto& [title, tally] : tallies_) {
    const Figures::OfScript& script = figures.scripts[tally];
    all.wait.add(script.wait);
    all.run.add(script.run);
    if (script.completed + script.failed == 0 && script.run.max == 0ns) continue;
    scripts.push_back({{"script", title.script},
                       {"name", title.name},
                       {"completed", script.completed},
                       {"failed", script.failed},
                       {"wait_ms", describe(script.wait)},
                       {"run_ms", describe(script.run)}});
  }
  const double elapsed_ms = to_ms(std::max(now - figures.since, 1ns));
  report["completed"] = figures.by_status[TP_OK];
  report["failed"] = named(figures.by_status, kStatusNames, TP_OK + 1);
  report["utilization"] =
      std::min(1.0, all.run.sum_ms / elapsed_ms / static_cast<double>(capacity));
  report["wait_ms"] = describe(figures.wait, all.wait);
  report["run_ms"] = describe(figures.run, all.run);
  report["elapsed_ms"] = elapsed_ms;
  report["scripts"] = std::move(scripts);
  report["workers_started"] = figures.workers_started;
  report["worker_exits"] = named(figures.worker_exits, kReasonNames, 0);
}

}  // namespace polypool::local
