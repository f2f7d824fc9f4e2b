#include "payload/heap.hpp"

#include <algorithm>
#include <bit>

#include "os/system.hpp"

namespace polypool {
namespace {

// A multiple of every page size. Each block has this much beyond its round size, so that a round
// value with a small header still fits.
constexpr size_t kSlack = 64 << 10;
constexpr size_t kSmallestSlab = 4 << 20;
// Loans mostly end in order, so a look at the oldest few finds one.
constexpr size_t kQuickLook = 8;

size_t capacity_for(size_t size) {
  constexpr size_t kStep = 64 << 20;
  const size_t rest = std::max(size + Place::kHead, 2 * kSlack) - kSlack;
  const size_t round = rest <= kStep ? std::bit_ceil(rest) : (rest + kStep - 1) / kStep * kStep;
  return round + kSlack;
}

}  // namespace

class Heap::OwnBlock final : public Block {
 public:
  OwnBlock(std::shared_ptr<Heap> heap, const Spot& spot)
      : Block(spot.place, spot.slab->capacity - Place::kHead),
        heap_(std::move(heap)),
        slab_(spot.slab) {}
  ~OwnBlock() override { heap_->take_back({slab_, place, size}); }

  uint64_t lend() override {
    const uint64_t number = ++heap_->loans_;
    place.loan().store(number, std::memory_order_relaxed);  // the frame's release publishes it
    return number;
  }

 private:
  std::shared_ptr<Heap> heap_;
  std::shared_ptr<Slab> slab_;
};

std::shared_ptr<Block> Heap::allocate(size_t size) {
  return std::make_shared<OwnBlock>(shared_from_this(), find_spot(capacity_for(size)));
}

Payload Heap::copy(std::string_view bytes) {
  if (bytes.size() <= kSmallPayload) return std::string(bytes);
  std::shared_ptr<Block> block = allocate(bytes.size());
  block->size = bytes.copy(block->place.bytes(), bytes.size());
  return block;
}

Payload Heap::fit_to_send(Payload payload) {
  if (payload.block() || payload.size() <= kSmallPayload) return payload;
  return copy(payload.bytes());
}

Heap::Spot Heap::find_spot(size_t capacity) {
  const std::lock_guard lock(mutex_);
  SizeClass& sizes = classes_[capacity];
  const auto with_room = [&] {
    return std::ranges::find_if(sizes.slabs, [](auto& slab) { return !slab->untouched.empty(); });
  };
  if (sizes.spare.empty()) collect_loans(kQuickLook);
  if (sizes.spare.empty() && with_room() == sizes.slabs.end()) collect_loans(on_loan_.size());
  if (!sizes.spare.empty()) {
    Spot spot = std::move(sizes.spare.back());
    sizes.spare.pop_back();
    return spot;
  }
  if (with_room() == sizes.slabs.end()) add_slab(sizes, capacity);
  const std::shared_ptr<Slab> slab = *with_room();
  Spot spot{slab, {slab->segment, slab->untouched.back()}};
  slab->untouched.pop_back();
  if (closed_) sizes.slabs.clear();
  return spot;
}

// Each doubles its class, so that any number of blocks takes few descriptors.
void Heap::add_slab(SizeClass& sizes, size_t capacity) {
  size_t blocks = 0;
  for (const auto& slab : sizes.slabs) blocks += slab->blocks;
  blocks = std::max(blocks, kSmallestSlab / capacity);
  blocks = std::max<size_t>(1, std::min(blocks, os::file_size_limit() / capacity));
  auto segment =
      std::make_shared<Segment>(Segment::new_id(), os::create_shared_memory(blocks * capacity));
  segment->data();
  auto slab = std::make_shared<Slab>(Slab{std::move(segment), capacity, blocks});
  slab->untouched.reserve(blocks);
  for (size_t index = blocks; index-- > 0;) slab->untouched.push_back(index * capacity);
  sizes.slabs.push_back(std::move(slab));
}

void Heap::take_back(Spot spot) {
  {
    const std::lock_guard lock(mutex_);
    if (closed_) return;
    shelve(std::move(spot));
    if (holds_memory_.exchange(true)) return;
  }
  if (alarm_) alarm_->ring();
}

void Heap::shelve(Spot spot) {
  if (!is_in_use(*spot.slab)) return;
  SizeClass& sizes = classes_[spot.slab->capacity];
  const uint64_t loan = spot.place.loan().load(std::memory_order_acquire);  // pairs with end_loan()
  if (loan == Place::kNoLoan) {
    spot.freed_at = os::now();
    sizes.spare.push_back(std::move(spot));
  } else if (loan == Place::kLostLoan) {
    // The whole slab goes, and its memory with the last process that maps it.
    std::erase_if(sizes.spare, [&](const Spot& other) { return other.slab == spot.slab; });
    std::erase(sizes.slabs, spot.slab);
  } else {
    bytes_on_loan_ += spot.size;
    on_loan_.push_back(std::move(spot));
  }
}

bool Heap::is_in_use(const Slab& slab) {
  const auto& slabs = classes_[slab.capacity].slabs;
  return std::ranges::any_of(slabs, [&](const auto& other) { return other.get() == &slab; });
}

void Heap::collect_loans(size_t most) {
  for (size_t left = std::min(most, on_loan_.size()); left > 0; --left) {
    Spot spot = std::move(on_loan_.front());
    on_loan_.pop_front();
    bytes_on_loan_ -= spot.size;
    shelve(std::move(spot));
  }
}

size_t Heap::bytes_on_loan() {
  const std::lock_guard lock(mutex_);
  collect_loans(kQuickLook);
  return bytes_on_loan_;
}

void Heap::trim(Nanos now) {
  std::vector<Spot> unused;
  std::unique_lock lock(mutex_);
  collect_loans(on_loan_.size());
  for (auto& [capacity, sizes] : classes_) {
    while (!sizes.spare.empty() && (closed_ || now - sizes.spare.front().freed_at >= kTrimAfter)) {
      unused.push_back(std::move(sizes.spare.front()));
      sizes.spare.pop_front();
    }
  }
  lock.unlock();
  for (const Spot& spot : unused)
    os::release_pages(spot.slab->segment->fd(), spot.place.offset, spot.slab->capacity);

  lock.lock();
  for (const Spot& spot : unused) spot.slab->untouched.push_back(spot.place.offset);
  bool has_spare = false;
  for (auto& [capacity, sizes] : classes_) {
    std::erase_if(sizes.slabs, [&](const auto& slab) {
      return closed_ || slab->untouched.size() == slab->blocks;
    });
    has_spare |= !sizes.spare.empty();
  }
  if (closed_) on_loan_.clear();
  holds_memory_ = has_spare || !on_loan_.empty();
}

void Heap::close() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  trim(os::now());
}

}  // namespace polypool
