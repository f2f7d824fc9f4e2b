// The bytes of one value. A small one is a string. A large one is a counted block of shared memory:
// its producer fills it, its consumer reads it, and everything between passes a reference.
//
// A block that goes to another process is on loan. Its first word holds the loan's number until the
// borrower clears it, and only then may the producer use the block again. So a loan comes back
// without a message, and a server can pass one on without staying in its path.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "payload/segment.hpp"

namespace polypool {

// The most that is copied through a channel's ring.
inline constexpr size_t kSmallPayload = 48 << 10;

// Where a block is.
struct Place {
  // Its loan word has a cache line to itself, which also aligns the bytes behind it.
  static constexpr size_t kHead = 64;
  static constexpr uint64_t kNoLoan = 0;
  // The lender lost touch with the borrower, so the block must never be used again.
  static constexpr uint64_t kLostLoan = UINT64_MAX;

  Place(std::shared_ptr<Segment> in, size_t at)
      : segment(std::move(in)), offset(at), head(segment->data() + at) {}

  char* bytes() const { return head + kHead; }
  std::atomic<uint64_t>& loan() const { return *reinterpret_cast<std::atomic<uint64_t>*>(head); }
  // Does nothing if that loan has ended already.
  void end_loan(uint64_t number, uint64_t as) const { loan().compare_exchange_strong(number, as); }

  std::shared_ptr<Segment> segment;
  size_t offset;
  char* head;
};

class Block {
 public:
  Block(Place place, size_t size) : place(std::move(place)), size(size) {}
  Block(const Block&) = delete;
  virtual ~Block() = default;

  // The number of a loan, which the other process must now end.
  virtual uint64_t lend() = 0;

  const Place place;
  size_t size;
};

// Another process's block. This ends the loan, unless it was passed on.
class BorrowedBlock final : public Block {
 public:
  BorrowedBlock(Place place, size_t size, uint64_t loan)
      : Block(std::move(place), size), loan_(loan) {}
  ~BorrowedBlock() override {
    if (loan_ != Place::kNoLoan) place.end_loan(loan_, Place::kNoLoan);
  }

  uint64_t lend() override { return std::exchange(loan_, Place::kNoLoan); }

 private:
  uint64_t loan_;
};

class Payload {
 public:
  Payload() = default;
  Payload(std::string bytes) : content_(std::move(bytes)) {}
  Payload(std::shared_ptr<Block> block) : content_(std::move(block)) {}

  // Null unless it is in shared memory.
  Block* block() const {
    const auto* held = std::get_if<std::shared_ptr<Block>>(&content_);
    return held ? held->get() : nullptr;
  }

  std::string_view bytes() const {
    if (const Block* large = block()) return {large->place.bytes(), large->size};
    return *std::get_if<std::string>(&content_);
  }

  size_t size() const { return bytes().size(); }
  // Only for one that is not in shared memory.
  void append(std::string_view more) { std::get<std::string>(content_) += more; }

 private:
  std::variant<std::string, std::shared_ptr<Block>> content_;
};

}  // namespace polypool
