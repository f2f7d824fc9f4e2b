// One end of a channel. One thread at a time uses it.
//
// Sleeping loses no wake-up, because both ends store, fence, then load:
//   sleeper  listen():  set a bit in `listens`, fence; then it looks for work once more
//   waker    flush():   publish the work,       fence; then it looks at `listens`
// tests/model/channel.pml checks this, and the claim word, over every interleaving.
#pragma once

#include <optional>
#include <string_view>

#include "base/error.hpp"
#include "channel/exchange.hpp"
#include "channel/layout.hpp"
#include "payload/payload.hpp"

namespace polypool::channel {

// The other end broke the protocol.
struct Corrupt : Error {
  explicit Corrupt(const std::string& what) : Error(TP_WORKER_DIED, what) {}
};

// What one end of a channel is made from.
struct Ends {
  os::Fd memory;
  os::Fd socket;  // rings the other end, and hangs up when that goes
  os::Fd courier;
};

class Channel {
 public:
  enum class Side : uint8_t { Near, Far };

  static os::Fd create_memory() { return os::create_shared_memory(sizeof(Layout)); }

  // `bell` is borrowed; only the far end rings one. `alarm` is for the Exchange.
  Channel(Side side, Ends ends, int bell, std::shared_ptr<Alarm> alarm);

  int socket() const { return socket_.get(); }
  // For a channel that was made before its other end was found.
  void connect(os::Fd socket) { socket_ = std::move(socket); }
  Layout& shared() const { return *reinterpret_cast<Layout*>(layout_.data()); }

  Exchange& exchange() { return exchange_; }

  // The frame's position, or nothing if there is no room now. `bytes` is a small payload.
  std::optional<uint64_t> write(Header header, std::string_view bytes = {});
  // The same for any payload that Heap::fit_to_send has passed. A block is lent if `loan` is given,
  // which gets its number. Otherwise the caller keeps the block for as long as it may be read.
  std::optional<uint64_t> write(Header header, const Payload& payload, uint64_t* loan);
  // Lets the other end find the segment, until it has gone here. False if there is no room now.
  bool introduce(Segment& segment);
  // Tells the other end of the segments that have gone. False if some must wait for room.
  bool tell_gone_segments();
  bool take_back(uint64_t position);
  bool on_offer(uint64_t position) const;

  // Looks for new frames. peek() gives no others, so a flood cannot hold the reader for ever.
  bool poll();
  // Whether there are frames that the other end has flushed. A batch's results come too fast for a
  // reader to look at each, so it spins on this.
  bool has_announced() const;
  // The next frame's header, or null. It stays the next until consume().
  const Header* peek();
  // Valid until consume(), or for as long as the writer keeps a block that it has not lent.
  // The other end can change these bytes: copy them before parsing.
  std::string_view payload();
  // A copy of a small payload, or the loan of a large one.
  Payload take_payload();
  // Null if the other end has not introduced it.
  std::shared_ptr<Segment> segment(uint64_t id) { return exchange_.find(id); }
  bool claim();
  void consume();
  // Called by peek() for each segment that the other end no longer has.
  std::function<void(uint64_t)> on_gone_segment;

  // True if a bit was not set yet: then look for work again before sleeping.
  bool listen(uint32_t bits);
  void stop_listening();
  // Wakes the other end if it listens for what write() and consume() have done since last time.
  void flush();
  // Wakes the other end if it listens for any of `bits`.
  void wake(uint32_t bits);

 protected:
  uint64_t written() const { return written_; }
  // How much of that the other end has read.
  uint64_t read_by_other_end();

 private:
  FrameStart& frame_at(End& end, uint64_t position) const;
  bool still_in_ring(uint64_t position) const { return written_ - position <= kRingSize; }
  bool has_room_for(size_t body);
  uint64_t append(const Header& header, std::string_view body);
  std::string_view body() const;
  std::pair<Place, uint64_t> referenced_block();
  void act_on_own_frame();

  os::Fd socket_;
  int bell_;
  Exchange exchange_;
  os::Mapping layout_;
  End& ours_;
  End& theirs_;

  // For writing.
  uint64_t written_ = 0;
  uint64_t seen_consumed_ = 0;
  uint64_t flushed_written_ = 0;
  uint64_t flushed_consumed_ = 0;

  // For reading.
  uint64_t consumed_ = 0;
  uint64_t seen_written_ = 0;
  Header next_;
};

}  // namespace polypool::channel
