// What two processes share: a ring of frames in each direction. The near end is the pool, or a
// shared pool's client; the far end is a worker, or the server.
//
// Either end can die at any instruction or write rubbish, so there are no locks here, and
// everything that is read from the other end is copied once and then checked.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace polypool::channel {

// Changes with anything in this file, in a protocol on top of it, or in a binding's own formats.
inline constexpr uint32_t kProtocolVersion = 3;

inline constexpr size_t kRingSize = 256 << 10;
inline constexpr size_t kSeats = 2048;
inline constexpr size_t kCacheLine = 64;

// Each kind of frame is a struct of plain numbers, with its own kType.
struct Header {
  template <typename Frame>
  static Header of(const Frame& frame) {
    static_assert(sizeof frame <= sizeof fields && std::is_trivially_copyable_v<Frame>);
    Header header{.type = Frame::kType};
    std::memcpy(header.fields.data(), &frame, sizeof frame);
    return header;
  }

  template <typename Frame>
  Frame as() const {
    Frame frame;
    std::memcpy(static_cast<void*>(&frame), fields.data(), sizeof frame);
    return frame;
  }

  uint8_t type = 0;
  uint8_t by_reference = 0;  // a Reference follows, in place of the payload
  uint32_t size = 0;         // of the payload
  std::array<uint64_t, 3> fields{};
};

// The channel's own frames.
struct Padding {  // fills the end of the ring
  static constexpr uint8_t kType = 0;
};
struct NewSegment {  // its descriptor waits in the courier
  static constexpr uint8_t kType = 254;
};
struct GoneSegment {
  static constexpr uint8_t kType = 255;
  uint64_t id;
};

// A large payload's block.
struct Reference {
  uint64_t segment;
  uint64_t offset;
  uint64_t loan;
};

// A frame starts on a cache line. Its claim word holds the frame's position for as long as it is
// on offer; the reader that claims it and the writer that takes it back race to swap that out.
struct FrameStart {
  std::atomic<uint64_t> claim;
  Header header;
};

// What an end wants to be woken for. It sets a bit; the other end clears it and rings.
enum Listen : uint32_t {
  kFrames = 1,        // ring the socket
  kFramesByBell = 2,  // ring the bell, which reaches a waiting thread without a hop
  kRoom = 4,          // ring the socket once frames were consumed
  kDry = 8,           // ring the socket before you sleep
  kNotices = 16,      // ring the socket when a seat changes
};

// Each field is written by the end that it belongs to, except that the other clears `listens`.
struct End {
  alignas(kCacheLine) std::atomic<uint64_t> written;    // bytes, into its own ring
  alignas(kCacheLine) std::atomic<uint64_t> announced;  // `written`, at its last flush
  alignas(kCacheLine) std::atomic<uint64_t> consumed;   // bytes, of the other's ring
  alignas(kCacheLine) std::atomic<uint32_t> listens;
  alignas(kCacheLine) std::array<char, kRingSize> ring;
};

// Claiming a batch's frame claims its first item. For the others, the worker raises `claimed` while
// the pool may lower `limit`. `serial` keeps a worker from claiming in the seat's next batch.
struct ItemClaims {
  uint32_t serial;
  uint16_t limit;
  uint16_t claimed;
};

// What the pool and one job tell each other.
struct Seat {
  std::atomic<uint32_t> stop;   // the pool's
  std::atomic<uint32_t> acked;  // the pool's: stream items
  std::atomic<int64_t> began;   // the worker's, for a job with a timeout: 0 unless it runs
  alignas(8) std::atomic<ItemClaims> items;
};

struct Layout {
  uint32_t version;
  // The pool's. `notices` goes up after a seat or one of the others has changed.
  std::atomic<uint32_t> notices;
  std::atomic<uint32_t> quit;
  std::atomic<uint32_t> roll_call;
  // The worker's: a notice now and then lets it give back memory.
  std::atomic<uint32_t> holds_memory;
  std::atomic<uint32_t> got_sigterm;   // the worker's, which then rings
  std::atomic<int64_t> loading_since;  // the worker's: 0 unless it loads a script
  alignas(kCacheLine) std::array<Seat, kSeats> seats;
  std::array<End, 2> ends;
};

static_assert(std::atomic<uint64_t>::is_always_lock_free && sizeof(FrameStart) <= kCacheLine);
static_assert(std::atomic<ItemClaims>::is_always_lock_free);

}  // namespace polypool::channel
