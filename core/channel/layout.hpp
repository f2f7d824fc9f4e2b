// What two processes share: a ring in each direction, and behind them an arena for each, which
// holds one large payload at a time. The near end is the pool, or a shared pool's client; the far
// end is a worker, or the server.
//
// Either end can die at any instruction or write rubbish, so there are no locks here, and
// everything that is read from the other end is copied once and then checked.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace polypool::channel {

// Changes with anything in this file or in a protocol on top of it.
inline constexpr uint32_t kProtocolVersion = 1;

inline constexpr size_t kRingSize = 256 << 10;
inline constexpr size_t kMaxInline = 48 << 10;
inline constexpr size_t kMaxArena = size_t{2} << 30;
inline constexpr size_t kSeats = 2048;
inline constexpr size_t kCacheLine = 64;

// The protocols give meaning to everything but `size`. Type 0 pads the end of the ring.
struct Header {
  uint8_t type = 0;
  uint8_t format = 0;
  uint8_t status = 0;
  uint8_t flags = 0;
  uint32_t size = 0;  // of the payload, which follows unless it exceeds kMaxInline
  uint32_t entry = 0;
  uint32_t seat = 0;
  uint64_t first = 0;
  uint64_t second = 0;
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
  alignas(kCacheLine) std::atomic<uint64_t> written;   // bytes, into its own ring
  alignas(kCacheLine) std::atomic<uint64_t> consumed;  // bytes, of the other's ring
  alignas(kCacheLine) std::atomic<uint32_t> listens;
  alignas(kCacheLine) std::array<char, kRingSize> ring;
};

// The pool's word to one running job.
struct Seat {
  std::atomic<uint32_t> stop;
  std::atomic<uint32_t> acked;  // stream items
};

struct Layout {
  uint32_t version;
  std::atomic<uint32_t> notices;  // goes up after a seat or `quit` has changed
  std::atomic<uint32_t> quit;
  std::array<Seat, kSeats> seats;
  std::array<End, 2> ends;
};

// A multiple of every page size.
inline constexpr size_t kArenaAlignment = 64 << 10;
inline constexpr size_t kLayoutSize = (sizeof(Layout) / kArenaAlignment + 1) * kArenaAlignment;

static_assert(std::atomic<uint64_t>::is_always_lock_free && sizeof(FrameStart) <= kCacheLine);

}  // namespace polypool::channel
