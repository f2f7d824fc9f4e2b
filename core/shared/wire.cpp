#include "shared/wire.hpp"

#include "os/socket.hpp"

namespace polypool::shared {
namespace {

constexpr size_t kOverhead = 96;

}  // namespace

Wire::~Wire() {
  for (const Loan& loan : loans_) loan.place.end_loan(loan.number, Place::kLostLoan);
}

void Wire::post(Letter letter) {
  bool is_written = false;
  try {
    is_written = outbox_.empty() && try_to_write(letter);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): push() meets it again, and reports it
  }
  if (is_written) return;
  backlog_ += kOverhead + letter.payload.size();
  outbox_.push_back(std::move(letter));
}

bool Wire::try_to_write(const Letter& letter) {
  if (letter.segment && !introduce(*letter.segment)) return false;
  const Block* block = letter.payload.block();
  if (block && loans_.size() == loans_.capacity()) {
    forget_ended_loans();
    loans_.reserve(2 * loans_.size() + 8);
  }
  uint64_t loan = Place::kNoLoan;
  if (!write(letter.header, letter.payload, &loan)) return false;
  if (!block) return true;
  if (loan != Place::kNoLoan) loans_.push_back({block->place, loan});
  unread_.push_back({written(), block->size});
  backlog_ += block->size;
  return true;
}

bool Wire::push() {
  const size_t before = outbox_.size();
  while (!outbox_.empty() && try_to_write(outbox_.front())) {
    backlog_ -= kOverhead + outbox_.front().payload.size();
    outbox_.pop_front();
  }
  const uint64_t before_news = written();
  is_stuck_ = !tell_gone_segments();
  // Even an idle reader must hear of those, or it would keep their memory.
  if (written() != before_news) os::ring(socket());
  flush();
  return outbox_.size() != before;
}

size_t Wire::backlog() {
  while (!unread_.empty() && unread_.front().end <= read_by_other_end()) {
    backlog_ -= unread_.front().size;
    unread_.pop_front();
  }
  return backlog_;
}

void Wire::forget_ended_loans() {
  std::erase_if(loans_, [](const Loan& loan) { return loan.place.loan().load() != loan.number; });
  backlog();
}

Nanos Wire::keep_time(Nanos now) {
  if (now >= forget_at_) {
    forget_ended_loans();
    forget_at_ = now + Heap::kTrimAfter;
  }
  return loans_.empty() ? kNever : forget_at_;
}

}  // namespace polypool::shared
