// Shared memory without a name, and large copies.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include "os/fd.hpp"

namespace polypool::os {

// Sparse, and sealed at its size: were it to shrink, its other user would die of SIGBUS.
Fd create_shared_memory(size_t size);

// The same in steps: an empty one, which grows by writing until it is sealed.
Fd create_growing_memory();
// Null `data` leaves zeros. Throws if the system has too little memory left.
void write_to_memory(int fd, size_t offset, const void* data, size_t size);
void seal_memory(int fd, bool against_writes);

// Throws unless `fd` is shared memory that is sealed in that way.
size_t sealed_size(int fd);

// A file without a name, to catch a child's output. Empty on Windows.
Fd scratch_file();

// The largest file that this process may make.
size_t file_size_limit();

// Gives the pages of a range back to the system. What they held is lost.
void release_pages(int fd, size_t offset, size_t size);

// Most of the cost of copying megabytes into fresh memory is page faults. This spares nearly all.
void copy_to_fresh_memory(void* target, std::string_view data);

class Mapping {
 public:
  enum class Mode : uint8_t {
    Internal,  // writable and shared, and not inherited by a forked child
    Writable,
    ReadOnly,
    CopyOnWrite,
  };

  Mapping() = default;
  Mapping(int fd, size_t size, Mode mode = Mode::Internal);
  Mapping(Mapping&& other) noexcept { *this = std::move(other); }
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(source_, other.source_);
    return *this;
  }
  ~Mapping();

  char* data() const { return data_; }
  size_t size() const { return size_; }
  // For CopyOnWrite.
  void undo_writes() const;

 private:
  char* data_ = nullptr;
  size_t size_ = 0;
  Fd source_;  // if undo_writes needs it
};

}  // namespace polypool::os
