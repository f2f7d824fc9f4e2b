#include "shared/wire.hpp"

namespace polypool::shared {
namespace {

constexpr size_t kOverhead = sizeof(channel::Header) + sizeof(std::string);

}  // namespace

void Wire::send(const channel::Header& header, std::string payload) {
  prepare_for(payload.size());
  if (outbox_.empty() && write(header, payload)) return;
  backlog_ += kOverhead + outbox_.emplace_back(header, std::move(payload)).second.size();
}

bool Wire::push() {
  const size_t before = outbox_.size();
  while (!outbox_.empty() && write(outbox_.front().first, outbox_.front().second)) {
    backlog_ -= kOverhead + outbox_.front().second.size();
    outbox_.pop_front();
  }
  flush();
  return outbox_.size() != before;
}

Nanos Wire::trim_if_idle(Nanos now) {
  if (!has_arenas()) return trim_at_ = kNever;
  if (trim_at_ != kNever && now < trim_at_) return trim_at_;
  if (std::exchange(traffic_before_, large_payloads()) == large_payloads() && outbox_.empty())
    trim(false);
  return trim_at_ = now + channel::kTrimAfter;
}

}  // namespace polypool::shared
