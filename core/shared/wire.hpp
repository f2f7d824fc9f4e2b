// A channel whose writer never waits: what does not fit stays in an outbox, in order.
#pragma once

#include <deque>

#include "channel/channel.hpp"
#include "payload/heap.hpp"

namespace polypool::shared {

class Wire : public channel::Channel {
 public:
  Wire(Side side, channel::Ends ends, int bell, std::shared_ptr<Heap> heap,
       std::shared_ptr<Alarm> alarm)
      : Channel(side, std::move(ends), bell, std::move(alarm)), heap_(std::move(heap)) {}
  // The other end may still read what it was lent, and can no longer be asked.
  ~Wire();

  // Throws only if there is no memory for the payload, and then sends nothing. The other end can
  // find `segment` by the time that it reads the frame.
  template <typename Frame>
  void send(const Frame& frame, Payload payload = {}, std::shared_ptr<Segment> segment = {}) {
    post({channel::Header::of(frame), heap_->fit_to_send(std::move(payload)), std::move(segment)});
  }
  // Writes what now fits, and wakes the other end. True if it wrote from the outbox.
  bool push();
  // The Listen bit that the outbox needs.
  uint32_t wants() const { return is_stuck_ || !outbox_.empty() ? channel::kRoom : 0U; }
  bool has_written_all() const { return outbox_.empty(); }
  // Memory that waits for the other end to read.
  size_t backlog();

  // Forgets the loans that have ended. Returns when to call it again.
  Nanos keep_time(Nanos now);

 private:
  struct Letter {
    channel::Header header;
    Payload payload;
    std::shared_ptr<Segment> segment;
  };

  struct Loan {
    Place place;
    uint64_t number;
  };

  struct Unread {
    uint64_t end;  // of its frame
    size_t size;
  };

  void post(Letter letter);
  bool try_to_write(const Letter& letter);
  void forget_ended_loans();

  std::shared_ptr<Heap> heap_;
  std::deque<Letter> outbox_;
  std::deque<Unread> unread_;  // large payloads in the ring
  size_t backlog_ = 0;         // of both
  std::vector<Loan> loans_;
  Nanos forget_at_{};
  bool is_stuck_ = false;  // with news of segments that have gone
};

}  // namespace polypool::shared
