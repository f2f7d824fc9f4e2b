// The segments that the two ends of a channel have given each other. Descriptors cannot go through
// the ring, so they take a socket of their own, the courier. One thread at a time uses this.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "payload/segment.hpp"

namespace polypool::channel {

class Exchange {
 public:
  // `alarm` rings when a segment that was given has gone. It may be null.
  Exchange(os::Fd courier, std::shared_ptr<Alarm> alarm);

  bool has_given(const Segment& segment) const { return given_.contains(segment.id()); }
  // False if there is no room now.
  bool give(Segment& segment);
  // There is room for two other descriptors, numbered 0 and 1.
  bool give_descriptor(uint64_t number, int fd);
  bool has_gone() const { return !gone_.empty() || obituaries_->any(); }
  // Passes each given segment that has gone to `tell`, until that returns false.
  void tell_gone(const std::function<bool(uint64_t)>& tell);

  // Takes what waits in the courier. What this process has no descriptor for waits on.
  void receive();
  // Throws TP_SYSTEM if it could not be received. Null if it was never given.
  std::shared_ptr<Segment> find(uint64_t id);
  // Throws TP_SYSTEM if it could not be received.
  os::Fd take_descriptor(uint64_t number);
  void forget(uint64_t id);

 private:
  void receive_or_throw();

  os::Fd courier_;
  std::shared_ptr<Obituaries> obituaries_;
  std::unordered_set<uint64_t> given_;
  std::vector<uint64_t> gone_;
  std::unordered_map<uint64_t, std::shared_ptr<Segment>> received_;
  std::array<os::Fd, 2> descriptors_;
  std::unordered_set<uint64_t> forgotten_early_;  // while they still waited in the courier
};

}  // namespace polypool::channel
