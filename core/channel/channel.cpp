#include "channel/channel.hpp"

#include <bit>
#include <cstring>

#include "os/socket.hpp"

namespace polypool::channel {
namespace {

using std::memory_order_acquire;
using std::memory_order_relaxed;
using std::memory_order_release;

// No position is odd.
constexpr uint64_t kClaimed = 1;
constexpr uint64_t kTakenBack = 3;

size_t frame_size(size_t payload) {
  const size_t bytes = sizeof(FrameStart) + (payload > kMaxInline ? 0 : payload);
  return (bytes + kCacheLine - 1) / kCacheLine * kCacheLine;
}

size_t until_wrap(uint64_t position) { return kRingSize - position % kRingSize; }

size_t arena_size_in(size_t file_size) {
  if (file_size < kLayoutSize)
    throw Error(TP_SYSTEM, "the limit on file size leaves no room for a channel");
  return std::min(kMaxArena, (file_size - kLayoutSize) / 2 / kArenaAlignment * kArenaAlignment);
}

}  // namespace

os::Fd Channel::create_memory() {
  return os::create_shared_memory(kLayoutSize + 2 * arena_size_in(os::file_size_limit()));
}

Channel::Channel(Side side, os::Fd memory, os::Fd socket, int bell)
    : memory_(std::move(memory)),
      socket_(std::move(socket)),
      bell_(bell),
      side_(static_cast<size_t>(side)),
      arena_size_(arena_size_in(os::sealed_size(memory_.get()))),
      layout_(memory_.get(), 0, kLayoutSize),
      ours_(shared().ends[side_]),
      theirs_(shared().ends[1 - side_]) {
  if (side == Side::Near) shared().version = kProtocolVersion;
  if (shared().version != kProtocolVersion) {
    throw Error(TP_INVALID, "the pool speaks protocol " + std::to_string(shared().version) +
                                " and this library " + std::to_string(kProtocolVersion));
  }
}

FrameStart& Channel::frame_at(End& end, uint64_t position) const {
  return *reinterpret_cast<FrameStart*>(&end.ring[position % kRingSize]);
}

char* Channel::map_arena(os::Mapping& arena, size_t index, size_t size) {
  ++large_payloads_;
  if (size > arena.size()) {
    const size_t rounded = size < (64 << 20) ? std::bit_ceil(size) : size;
    arena = os::Mapping(memory_.get(), kLayoutSize + index * arena_size_,
                        std::min(rounded, arena_size_));
  }
  return arena.data();
}

// Reads the other end's cache line only when the last reading is not good enough.
bool Channel::has_room(size_t size, bool needs_arena) {
  const auto enough = [&] {
    return written_ + size - seen_consumed_ <= kRingSize &&
           !(needs_arena && arena_frame_ && seen_consumed_ <= *arena_frame_);
  };
  if (enough()) return true;
  // A lie here only lets us overwrite frames that were meant for the liar.
  seen_consumed_ = std::min(theirs_.consumed.load(memory_order_acquire), written_);
  return enough();
}

void Channel::prepare_for(size_t size) {
  if (size <= kMaxInline) return;
  if (size > arena_size_) {
    throw Error(TP_SYSTEM, std::to_string(size) + " bytes do not fit in a channel, which holds " +
                               std::to_string(arena_size_) + " under this limit on file size");
  }
  map_arena(out_arena_, side_, size);
}

std::optional<uint64_t> Channel::write(Header header, std::string_view payload) {
  const bool large = payload.size() > kMaxInline;
  prepare_for(payload.size());
  const size_t size = frame_size(payload.size());
  const size_t padding = size > until_wrap(written_) ? until_wrap(written_) : 0;
  if (!has_room(padding + size, large)) return std::nullopt;

  const uint64_t position = written_ + padding;
  FrameStart& frame = frame_at(ours_, position);
  char* body = large ? out_arena_.data() : reinterpret_cast<char*>(&frame + 1);
  if (padding > 0) frame_at(ours_, written_).header = {};
  if (large) arena_frame_ = position;
  payload.copy(body, payload.size());
  header.size = static_cast<uint32_t>(payload.size());
  frame.header = header;
  frame.claim.store(position, memory_order_relaxed);
  written_ = position + size;
  ours_.written.store(written_, memory_order_release);  // pairs with poll()
  return position;
}

// Once the frame is consumed, its claim word may be overwritten by a payload with any bytes.
bool Channel::on_offer(uint64_t position) const {
  return still_in_ring(position) &&
         frame_at(ours_, position).claim.load(memory_order_relaxed) == position;
}

bool Channel::take_back(uint64_t position) {
  uint64_t expected = position;
  if (!still_in_ring(position) ||
      !frame_at(ours_, position).claim.compare_exchange_strong(expected, kTakenBack)) {
    return false;
  }
  if (arena_frame_ == position) arena_frame_.reset();
  return true;
}

bool Channel::poll() {
  seen_written_ = theirs_.written.load(memory_order_acquire);  // pairs with write()
  return seen_written_ != consumed_;
}

const Header* Channel::peek() {
  while (seen_written_ != consumed_) {
    const uint64_t available = seen_written_ - consumed_;
    if (available > kRingSize) throw Corrupt("a ring holds more than its size");
    std::memcpy(&next_, &frame_at(theirs_, consumed_).header, sizeof next_);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // the compiler must not read it again
    const size_t size = next_.type == 0 ? until_wrap(consumed_) : frame_size(next_.size);
    if (size > available || size > until_wrap(consumed_) ||
        next_.size > std::max(arena_size_, kMaxInline)) {
      throw Corrupt("a frame overruns its ring");
    }
    if (next_.type != 0) return &next_;
    consumed_ += size;
  }
  return nullptr;
}

std::string_view Channel::payload() {
  if (next_.size > kMaxInline) return {map_arena(in_arena_, 1 - side_, next_.size), next_.size};
  return {reinterpret_cast<char*>(&frame_at(theirs_, consumed_) + 1), next_.size};
}

bool Channel::claim() {
  uint64_t expected = consumed_;
  return frame_at(theirs_, consumed_).claim.compare_exchange_strong(expected, kClaimed);
}

void Channel::consume() {
  consumed_ += frame_size(next_.size);
  ours_.consumed.store(consumed_, memory_order_release);  // pairs with has_room()
}

bool Channel::listen(uint32_t bits) {
  if ((ours_.listens.load(memory_order_relaxed) & bits) == bits) return false;
  ours_.listens.fetch_or(bits, memory_order_relaxed);
  std::atomic_thread_fence(std::memory_order_seq_cst);  // pairs with wake()
  return true;
}

void Channel::stop_listening() {
  if (ours_.listens.load(memory_order_relaxed) != 0) ours_.listens.store(0, memory_order_relaxed);
}

void Channel::flush() {
  uint32_t news = 0;
  if (std::exchange(flushed_written_, written_) != written_) news |= kFrames | kFramesByBell;
  const uint64_t consumed = ours_.consumed.load(memory_order_relaxed);
  if (std::exchange(flushed_consumed_, consumed) != consumed) news |= kRoom;
  if (news != 0) wake(news);
}

void Channel::wake(uint32_t bits) {
  std::atomic_thread_fence(std::memory_order_seq_cst);  // pairs with listen()
  if ((theirs_.listens.load(memory_order_relaxed) & bits) == 0) return;
  const uint32_t wanted = theirs_.listens.fetch_and(~bits, memory_order_relaxed) & bits;
  if (wanted & kFramesByBell) os::ring(bell_);
  if (wanted & ~kFramesByBell) os::ring(socket_.get());
}

void Channel::trim(bool both) {
  in_arena_ = {};
  if (both) os::release_pages(memory_.get(), kLayoutSize + (1 - side_) * arena_size_, arena_size_);
  if (!has_room(0, true)) return;
  out_arena_ = {};
  os::release_pages(memory_.get(), kLayoutSize + side_ * arena_size_, arena_size_);
}

}  // namespace polypool::channel
