// The pool's end of one worker's channel. Nothing that comes from the worker is trusted.
#pragma once

#include "channel/channel.hpp"
#include "local/kind.hpp"
#include "payload/heap.hpp"
#include "pool/inbox.hpp"
#include "worker/protocol.hpp"

namespace polypool::local {

class Link {
 public:
  Link(Kind& kind, const options::Sizing& sizing, channel::Ends ends, std::shared_ptr<Heap> heap,
       std::shared_ptr<Alarm> alarm);

  channel::Channel& channel() { return channel_; }
  // Whether it is worth collecting from. Cheap enough to spin on.
  bool has_news() { return batches_ > 0 ? channel_.has_announced() : channel_.poll(); }
  bool holds_memory() const {
    return channel_.shared().holds_memory.load(std::memory_order_relaxed);
  }
  bool got_sigterm() const { return channel_.shared().got_sigterm.load() != 0; }
  // Or kNever.
  Nanos loading_since() const;

  // Writes as many as fit of the frames that come before any task.
  void open();
  // The one that a result in their seat is about. Throws Corrupt.
  const Warmup& answered_warmup();
  // The worker has read those frames.
  void on_ready();

  bool offer(Job& job);
  bool take_back(Job& job);
  // Until it is taken back or vacated.
  bool holds(const Job& job) const { return job.seat < seats_.size() && seats_[job.seat] == &job; }
  bool has_claimed(const Job& job) const;
  Nanos started_at(const Job& job) const;
  // Lets the worker claim no more of a batch than its first `keep` unfinished items, or those that
  // it has. Returns how many that leaves it.
  uint16_t limit_batch(const Job& job, uint16_t keep);
  // After its last result.
  void vacate(Job& job);

  void ask_to_stop(const Job& job);
  void resume_stream(const Job& job, uint8_t count);
  void call_roll();
  void ask_to_quit();
  // Makes it look at all that it shares with the pool.
  void notice();

  // The next frame, whose size was checked. Throws Corrupt.
  const channel::Header* next_frame();
  Job& job_in(uint16_t seat) const;

 private:
  bool define(uint32_t entry, const std::string& path, const std::optional<std::string>& name);
  bool send_ahead(const Segments& shares, const options::Context& context);
  bool write_warmup(const Warmup& warmup);
  channel::Seat& seat_of(const Job& job) const { return channel_.shared().seats[job.seat]; }
  uint16_t prepare_seat();
  std::optional<uint64_t> write_offer(Job& job, worker::Offer offer);

  channel::Channel channel_;
  std::shared_ptr<Heap> heap_;
  int64_t value_limit_;
  Payload config_;
  Warmups warmups_;
  size_t written_warmups_ = 0;
  size_t answered_warmups_ = 0;
  bool is_open_ = false;
  options::Context context_;  // the latest that was sent
  std::vector<Payload> long_names_;
  std::vector<bool> defined_;
  std::vector<Job*> seats_{nullptr};  // the first is for warming up
  std::vector<uint16_t> free_seats_;
  uint32_t serials_ = 0;
  int batches_ = 0;
};

}  // namespace polypool::local
