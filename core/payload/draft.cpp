#include "payload/draft.hpp"

#include "value/size.hpp"

namespace polypool {

void Draft::append(std::string_view bytes) { bytes.copy(extend(bytes.size()), bytes.size()); }

char* Draft::extend(size_t size) {
  const size_t start = this->size();
  require_size("the value", size, limit_);
  require_size("the value", start + size, limit_);
  if (!block_ && start + size <= kSmallPayload) {
    small_.resize(start + size);
    return small_.data() + start;
  }
  if (!block_ || start + size > block_->size) move_to_block(start + size);
  size_ = start + size;
  return block_->place.bytes() + start;
}

// A value that comes in small parts is likely to grow as large as the one before it.
void Draft::move_to_block(size_t size) {
  const std::string_view so_far = block_ ? std::string_view(block_->place.bytes(), size_) : small_;
  const bool comes_in_parts = size < 4 * kSmallPayload;
  const size_t expected = comes_in_parts && !block_ ? last_large_size_ : 2 * so_far.size();
  auto larger = heap_->allocate(std::clamp<size_t>(expected, size, limit_));
  so_far.copy(larger->place.bytes(), so_far.size());
  block_ = std::move(larger);
  small_.clear();
}

Payload Draft::finish(std::string_view rest) {
  append(rest);
  if (!block_) {
    Payload payload(small_);
    small_.clear();
    return payload;
  }
  block_->size = last_large_size_ = size_;
  return std::exchange(block_, nullptr);
}

void Draft::clear() {
  small_.clear();
  block_.reset();
}

}  // namespace polypool
