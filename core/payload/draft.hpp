// A value while it is being written, in the place where its reader will find it.
#pragma once

#include "payload/heap.hpp"

namespace polypool {

class Draft {
 public:
  Draft(std::shared_ptr<Heap> heap, int64_t limit) : heap_(std::move(heap)), limit_(limit) {}

  const Heap& heap() const { return *heap_; }
  size_t size() const { return block_ ? size_ : small_.size(); }

  // These throw before they take memory, if the value would pass its limit.
  void append(std::string_view bytes);
  char* extend(size_t size);

  // The value so far and then `rest`. The draft is empty afterwards.
  Payload finish(std::string_view rest);
  void clear();

 private:
  void move_to_block(size_t size);

  const std::shared_ptr<Heap> heap_;
  const int64_t limit_;
  std::string small_;
  std::shared_ptr<Block> block_;  // whose size is its capacity, until the value is finished
  size_t size_ = 0;
  size_t last_large_size_ = 0;
};

}  // namespace polypool
