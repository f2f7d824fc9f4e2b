#include "payload/segment.hpp"

#include "os/system.hpp"

namespace polypool {

void Obituaries::add(uint64_t id) {
  {
    const std::lock_guard lock(mutex_);
    ids_.push_back(id);
    any_ = true;
  }
  if (alarm_) alarm_->ring();
}

std::vector<uint64_t> Obituaries::take() {
  const std::lock_guard lock(mutex_);
  any_ = false;
  return std::exchange(ids_, {});
}

Segment::Segment(uint64_t id, os::Fd memory)
    : id_(id), memory_(std::move(memory)), size_(os::sealed_size(memory_.get())) {}

Segment::~Segment() {
  for (const auto& mourner : mourners_) {
    if (const auto obituaries = mourner.lock()) obituaries->add(id_);
  }
  if (!ledger_) return;
  ledger_->values -= 1;
  ledger_->bytes -= static_cast<int64_t>(size_);
}

uint64_t Segment::new_id() { return os::random_number() >> 11 | 1; }

char* Segment::data() {
  const std::lock_guard lock(mutex_);
  if (!mapping_.data()) mapping_ = os::Mapping(fd(), size_);
  return mapping_.data();
}

void Segment::report_end_to(const std::shared_ptr<Obituaries>& obituaries) {
  const std::lock_guard lock(mutex_);
  std::erase_if(mourners_, [](const auto& mourner) { return mourner.expired(); });
  mourners_.push_back(obituaries);
}

void Segment::charge_to(const std::shared_ptr<Ledger>& ledger) {
  const std::lock_guard lock(mutex_);
  if (ledger_) return;
  ledger_ = ledger;
  ledger_->values += 1;
  ledger_->bytes += static_cast<int64_t>(size_);
}

}  // namespace polypool
