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
#include "channel/layout.hpp"
#include "os/memory.hpp"

namespace polypool::channel {

// The other end broke the protocol.
struct Corrupt : Error {
  explicit Corrupt(const std::string& what) : Error(TP_WORKER_DIED, what) {}
};

// How long an arena may go unused before its memory is given back.
inline constexpr Nanos kTrimAfter = 1s;

class Channel {
 public:
  enum class Side : uint8_t { Near, Far };

  static os::Fd create_memory();

  // `socket` joins the two ends. `bell` is borrowed; only the far end rings one.
  Channel(Side side, os::Fd memory, os::Fd socket, int bell = -1);

  int memory_fd() const { return memory_.get(); }
  int socket() const { return socket_.get(); }
  Layout& shared() const { return *reinterpret_cast<Layout*>(layout_.data()); }

  // The frame's position, or nothing if there is no room now. Throws if there never will be.
  std::optional<uint64_t> write(Header header, std::string_view payload = {});
  // Throws if a payload of this size can never be written. After it, write() will not.
  void prepare_for(size_t size);
  bool take_back(uint64_t position);
  bool on_offer(uint64_t position) const;

  // Looks for new frames. peek() gives no others, so a flood cannot hold the reader for ever.
  bool poll();
  // The next frame's header, or null. It stays the next until consume().
  const Header* peek();
  // Valid until consume(). The other end can change these bytes: copy them before parsing.
  std::string_view payload();
  bool claim();
  void consume();

  // True if a bit was not set yet: then look for work again before sleeping.
  bool listen(uint32_t bits);
  void stop_listening();
  // Wakes the other end if it listens for what write() and consume() have done since last time.
  void flush();
  // Wakes the other end if it listens for any of `bits`.
  void wake(uint32_t bits);

  bool has_arenas() const { return out_arena_.size() + in_arena_.size() > 0; }
  uint64_t large_payloads() const { return large_payloads_; }
  // Gives back the memory of our arena if it is free; of theirs too if they cannot be writing.
  void trim(bool both);

 private:
  FrameStart& frame_at(End& end, uint64_t position) const;
  bool still_in_ring(uint64_t position) const { return written_ - position <= kRingSize; }
  bool has_room(size_t size, bool needs_arena);
  char* map_arena(os::Mapping& arena, size_t index, size_t size);

  os::Fd memory_;
  os::Fd socket_;
  int bell_;
  size_t side_;
  size_t arena_size_;
  os::Mapping layout_;
  End& ours_;
  End& theirs_;
  uint64_t large_payloads_ = 0;

  // For writing.
  uint64_t written_ = 0;
  uint64_t seen_consumed_ = 0;
  std::optional<uint64_t> arena_frame_;  // the last frame to use our arena
  os::Mapping out_arena_;
  uint64_t flushed_written_ = 0;
  uint64_t flushed_consumed_ = 0;

  // For reading.
  uint64_t consumed_ = 0;
  uint64_t seen_written_ = 0;
  Header next_;
  os::Mapping in_arena_;
};

}  // namespace polypool::channel
