// A channel whose writer never waits: what does not fit stays in an outbox, in order.
#pragma once

#include <deque>
#include <string>

#include "channel/channel.hpp"

namespace polypool::shared {

class Wire : public channel::Channel {
 public:
  using Channel::Channel;

  // Throws only for a payload that can never be written, and then sends nothing.
  void send(const channel::Header& header, std::string payload = {});
  // Writes what now fits, and wakes the other end. True if it wrote from the outbox.
  bool push();
  // The Listen bit that the outbox needs.
  uint32_t wants() const { return outbox_.empty() ? 0U : channel::kRoom; }
  // Memory that waits for the other end to read.
  size_t backlog() const { return backlog_; }

  // Gives back the arenas when they have gone unused. Returns when to call it again.
  Nanos trim_if_idle(Nanos now);

 private:
  std::deque<std::pair<channel::Header, std::string>> outbox_;
  size_t backlog_ = 0;
  Nanos trim_at_ = kNever;
  uint64_t traffic_before_ = 0;
};

}  // namespace polypool::shared
