#include "channel/channel.hpp"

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

size_t frame_size(size_t body) {
  return (sizeof(FrameStart) + body + kCacheLine - 1) / kCacheLine * kCacheLine;
}

size_t body_size(const Header& header) {
  return header.by_reference ? sizeof(Reference) : header.size;
}

size_t until_wrap(uint64_t position) { return kRingSize - position % kRingSize; }

size_t padding_before(size_t frame, uint64_t position) {
  return frame > until_wrap(position) ? until_wrap(position) : 0;
}

os::Mapping map_layout(const os::Fd& memory) {
  if (os::sealed_size(memory.get()) < sizeof(Layout))
    throw Error(TP_INVALID, "the shared memory is too small for a channel");
  return {memory.get(), sizeof(Layout)};
}

}  // namespace

Channel::Channel(Side side, Ends ends, int bell, std::shared_ptr<Alarm> alarm)
    : socket_(std::move(ends.socket)),
      bell_(bell),
      exchange_(std::move(ends.courier), std::move(alarm)),
      layout_(map_layout(ends.memory)),
      ours_(shared().ends[side == Side::Near ? 0 : 1]),
      theirs_(shared().ends[side == Side::Near ? 1 : 0]) {
  if (side == Side::Near) shared().version = kProtocolVersion;
  if (shared().version != kProtocolVersion) {
    throw Error(TP_INVALID, "the pool speaks protocol " + std::to_string(shared().version) +
                                " and this library " + std::to_string(kProtocolVersion));
  }
}

FrameStart& Channel::frame_at(End& end, uint64_t position) const {
  return *reinterpret_cast<FrameStart*>(&end.ring[position % kRingSize]);
}

// A lie here only lets us overwrite frames that were meant for the liar.
uint64_t Channel::read_by_other_end() {
  seen_consumed_ = std::min(theirs_.consumed.load(memory_order_acquire), written_);
  return seen_consumed_;
}

// Reads the other end's cache line only when the last reading is not good enough.
bool Channel::has_room_for(size_t body) {
  const size_t size = frame_size(body);
  const uint64_t end = written_ + padding_before(size, written_) + size;
  return end - seen_consumed_ <= kRingSize || end - read_by_other_end() <= kRingSize;
}

uint64_t Channel::append(const Header& header, std::string_view body) {
  const size_t size = frame_size(body.size());
  const size_t padding = padding_before(size, written_);
  if (padding > 0) frame_at(ours_, written_).header = Header::of(Padding());
  const uint64_t position = written_ + padding;
  FrameStart& frame = frame_at(ours_, position);
  body.copy(reinterpret_cast<char*>(&frame + 1), body.size());
  frame.header = header;
  frame.claim.store(position, memory_order_relaxed);
  written_ = position + size;
  ours_.written.store(written_, memory_order_release);  // pairs with poll()
  return position;
}

std::optional<uint64_t> Channel::write(Header header, std::string_view bytes) {
  if (bytes.size() > kSmallPayload) throw Error(TP_SYSTEM, "a frame is too large for its ring");
  if (!has_room_for(bytes.size())) return std::nullopt;
  header.size = static_cast<uint32_t>(bytes.size());
  return append(header, bytes);
}

std::optional<uint64_t> Channel::write(Header header, const Payload& payload, uint64_t* loan) {
  Block* block = payload.block();
  if (!block) return write(header, payload.bytes());
  if (!introduce(*block->place.segment) || !has_room_for(sizeof(Reference))) return std::nullopt;
  Reference reference{block->place.segment->id(), block->place.offset, Place::kNoLoan};
  if (loan) *loan = reference.loan = block->lend();
  header.by_reference = 1;
  header.size = static_cast<uint32_t>(block->size);
  return append(header, {reinterpret_cast<const char*>(&reference), sizeof reference});
}

// The frame makes the reader empty the courier, which holds only so many.
bool Channel::introduce(Segment& segment) {
  if (exchange_.has_given(segment)) return true;
  if (!has_room_for(0) || !exchange_.give(segment)) return false;
  append(Header::of(NewSegment()), {});
  return true;
}

bool Channel::tell_gone_segments() {
  if (!exchange_.has_gone()) return true;
  exchange_.tell_gone([&](uint64_t id) { return write(Header::of(GoneSegment{id})).has_value(); });
  return !exchange_.has_gone();
}

// Once the frame is consumed, its claim word may be overwritten by a payload with any bytes.
bool Channel::on_offer(uint64_t position) const {
  return still_in_ring(position) &&
         frame_at(ours_, position).claim.load(memory_order_relaxed) == position;
}

bool Channel::take_back(uint64_t position) {
  uint64_t expected = position;
  return still_in_ring(position) &&
         frame_at(ours_, position).claim.compare_exchange_strong(expected, kTakenBack);
}

bool Channel::poll() {
  seen_written_ = theirs_.written.load(memory_order_acquire);  // pairs with append()
  return seen_written_ != consumed_;
}

bool Channel::has_announced() const {
  return theirs_.announced.load(memory_order_acquire) > consumed_;  // pairs with flush()
}

const Header* Channel::peek() {
  while (seen_written_ != consumed_) {
    const uint64_t available = seen_written_ - consumed_;
    if (available > kRingSize) throw Corrupt("a ring holds more than its size");
    std::memcpy(&next_, &frame_at(theirs_, consumed_).header, sizeof next_);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // the compiler must not read it again
    const bool is_padding = next_.type == Padding::kType;
    const size_t size = is_padding ? until_wrap(consumed_) : frame_size(body_size(next_));
    if (size > available || size > until_wrap(consumed_) || body_size(next_) > kSmallPayload)
      throw Corrupt("a frame overruns its ring");
    if (is_padding) {
      consumed_ += size;
    } else if (next_.type == NewSegment::kType || next_.type == GoneSegment::kType) {
      act_on_own_frame();
      consume();
    } else {
      return &next_;
    }
  }
  return nullptr;
}

void Channel::act_on_own_frame() {
  if (next_.type == NewSegment::kType) return exchange_.receive();
  const uint64_t id = next_.as<GoneSegment>().id;
  exchange_.forget(id);
  if (on_gone_segment) on_gone_segment(id);
}

std::string_view Channel::body() const {
  return {reinterpret_cast<char*>(&frame_at(theirs_, consumed_) + 1), body_size(next_)};
}

// With its loan's number.
std::pair<Place, uint64_t> Channel::referenced_block() {
  Reference reference{};
  body().copy(reinterpret_cast<char*>(&reference), sizeof reference);
  std::shared_ptr<Segment> segment = exchange_.find(reference.segment);
  if (!segment || reference.offset % Place::kHead != 0 || reference.offset > segment->size() ||
      Place::kHead + next_.size > segment->size() - reference.offset) {
    throw Corrupt("a frame refers to memory that is not there");
  }
  return {Place(std::move(segment), reference.offset), reference.loan};
}

std::string_view Channel::payload() {
  if (!next_.by_reference) return body();
  return {referenced_block().first.bytes(), next_.size};
}

Payload Channel::take_payload() {
  if (!next_.by_reference) return std::string(body());
  auto [place, loan] = referenced_block();
  return {std::make_shared<BorrowedBlock>(std::move(place), next_.size, loan)};
}

bool Channel::claim() {
  uint64_t expected = consumed_;
  return frame_at(theirs_, consumed_).claim.compare_exchange_strong(expected, kClaimed);
}

void Channel::consume() {
  consumed_ += frame_size(body_size(next_));
  ours_.consumed.store(consumed_, memory_order_release);  // pairs with read_by_other_end()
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
  if (std::exchange(flushed_written_, written_) != written_) {
    ours_.announced.store(written_, memory_order_release);  // so that a poll finds them
    news |= kFrames | kFramesByBell;
  }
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

}  // namespace polypool::channel
