#include "channel/exchange.hpp"

#include "base/error.hpp"
#include "os/socket.hpp"

namespace polypool::channel {

Exchange::Exchange(os::Fd courier, std::shared_ptr<Alarm> alarm)
    : courier_(std::move(courier)), obituaries_(std::make_shared<Obituaries>(std::move(alarm))) {}

bool Exchange::give(Segment& segment) {
  if (!os::send_descriptor(courier_.get(), segment.id(), segment.fd())) return false;
  given_.insert(segment.id());
  segment.report_end_to(obituaries_);
  return true;
}

// They travel under even numbers, which no segment has.
bool Exchange::give_descriptor(uint64_t number, int fd) {
  return os::send_descriptor(courier_.get(), 2 * number, fd);
}

os::Fd Exchange::take_descriptor(uint64_t number) {
  receive_or_throw();
  if (!descriptors_.at(number)) throw Error(TP_SYSTEM, "a descriptor did not arrive");
  return std::move(descriptors_.at(number));
}

void Exchange::tell_gone(const std::function<bool(uint64_t)>& tell) {
  for (const uint64_t id : obituaries_->take()) {
    given_.erase(id);
    gone_.push_back(id);
  }
  while (!gone_.empty() && tell(gone_.back())) gone_.pop_back();
}

void Exchange::receive_or_throw() {
  while (auto parcel = os::receive_descriptor(courier_.get())) {
    auto& [id, memory] = *parcel;
    if (id % 2 == 0 && id / 2 < descriptors_.size()) {
      descriptors_[id / 2] = std::move(memory);
    } else if (forgotten_early_.erase(id) == 0) {
      received_[id] = std::make_shared<Segment>(id, std::move(memory));
    }
  }
}

void Exchange::receive() {
  try {
    receive_or_throw();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): find() tells whoever needs it
  }
}

std::shared_ptr<Segment> Exchange::find(uint64_t id) {
  if (!received_.contains(id)) receive_or_throw();
  const auto found = received_.find(id);
  return found == received_.end() ? nullptr : found->second;
}

void Exchange::forget(uint64_t id) {
  if (received_.erase(id) > 0) return;
  forgotten_early_.insert(id);
  receive();
}

}  // namespace polypool::channel
