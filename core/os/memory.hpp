// Anonymous shared memory, and large copies.
#pragma once

#include <cstddef>
#include <utility>

#include "os/fd.hpp"

namespace polypool::os {

// Sparse, and sealed at its size: were it to shrink, its other user would die of SIGBUS.
Fd create_shared_memory(size_t size);

// Throws unless `fd` is shared memory that is sealed in that way.
size_t sealed_size(int fd);

// The largest file that this process may make.
size_t file_size_limit();

// Gives the pages of a range back to the system. They read as zeros afterwards.
void release_pages(int fd, size_t offset, size_t size);

// Call it before filling private memory. Most of the cost of copying megabytes into fresh memory is
// page faults, and huge pages spare nearly all of them.
void expect_write(void* data, size_t size);

// Not inherited by a forked child.
class Mapping {
 public:
  Mapping() = default;
  Mapping(int fd, size_t offset, size_t size);
  Mapping(Mapping&& other) noexcept { *this = std::move(other); }
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Mapping();

  char* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  char* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace polypool::os
