#include "os/memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "base/error.hpp"

namespace polypool::os {

Fd create_shared_memory(size_t size) {
  // Asking for more than the limit would raise SIGXFSZ in the host.
  if (size > file_size_limit()) throw system_error("cannot size shared memory", EFBIG);
  Fd fd(memfd_create("polypool", MFD_CLOEXEC | MFD_ALLOW_SEALING), "cannot create shared memory");
  if (ftruncate(fd.get(), static_cast<off_t>(size)) != 0 ||
      fcntl(fd.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    throw system_error("cannot size shared memory");
  }
  return fd;
}

size_t sealed_size(int fd) {
  struct stat info{};
  const int seals = fcntl(fd, F_GET_SEALS);
  if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &info) != 0) {
    throw Error(TP_INVALID, "the descriptor is not a pool's shared memory");
  }
  return info.st_size;
}

size_t file_size_limit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

void release_pages(int fd, size_t offset, size_t size) {
  fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(size));
}

void expect_write(void* data, size_t size) {
  constexpr size_t kHugePage = 2 << 20;
  if (size >= 2 * kHugePage && std::align(kHugePage, kHugePage, data, size)) {
    madvise(data, size / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
}

Mapping::Mapping(int fd, size_t offset, size_t size) : size_(size) {
  void* data =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, static_cast<off_t>(offset));
  if (data == MAP_FAILED) {
    throw system_error("cannot map " + std::to_string(size) + " bytes of shared memory");
  }
  data_ = static_cast<char*>(data);
  madvise(data, size, MADV_DONTFORK);
}

Mapping::~Mapping() {
  if (data_) munmap(data_, size_);
}

}  // namespace polypool::os
