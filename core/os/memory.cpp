#include "os/memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "base/error.hpp"
#include "os/system.hpp"

namespace polypool::os {

namespace {

// Asking for more than the limit would raise SIGXFSZ in the host.
void require_file_size(size_t size) {
  if (size <= file_size_limit()) return;
  throw Error(TP_SYSTEM, "the limit on file size leaves no room for " + std::to_string(size) +
                             " bytes of shared memory");
}

// The kernel would not refuse shared memory that it lacks. It would kill some process for it.
void require_free_memory(size_t size) {
  constexpr size_t kWorthAsking = 32 << 20;
  if (size < kWorthAsking) return;
  const auto available = available_memory();
  if (!available || size <= *available) return;
  throw Error(TP_SYSTEM, "cannot share " + std::to_string(size) + " bytes: out of memory, with " +
                             std::to_string(*available) + " bytes available");
}

}  // namespace

Fd create_growing_memory() {
  return {memfd_create("polypool", MFD_CLOEXEC | MFD_ALLOW_SEALING), "cannot create shared memory"};
}

Fd create_shared_memory(size_t size) {
  require_file_size(size);
  Fd fd = create_growing_memory();
  if (ftruncate(fd.get(), static_cast<off_t>(size)) != 0)
    throw system_error("cannot size shared memory");
  seal_memory(fd.get(), false);
  return fd;
}

void write_to_memory(int fd, size_t offset, const void* data, size_t size) {
  require_free_memory(size);
  require_file_size(offset + size);
  if (ftruncate(fd, static_cast<off_t>(offset + size)) != 0)
    throw system_error("cannot size shared memory");
  for (size_t done = 0; data && done < size;) {
    const ssize_t written = pwrite(fd, static_cast<const char*>(data) + done, size - done,
                                   static_cast<off_t>(offset + done));
    if (written < 0 && errno != EINTR) throw system_error("cannot fill shared memory");
    done += std::max<ssize_t>(written, 0);
  }
}

void seal_memory(int fd, bool against_writes) {
  const int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL | (against_writes ? F_SEAL_WRITE : 0);
  if (fcntl(fd, F_ADD_SEALS, seals) != 0) throw system_error("cannot seal shared memory");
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

void copy_to_fresh_memory(void* target, std::string_view data) {
  constexpr size_t kHugePage = 2 << 20;
  void* aligned = target;
  size_t size = data.size();
  if (size >= 2 * kHugePage && std::align(kHugePage, kHugePage, aligned, size))
    madvise(aligned, size / kHugePage * kHugePage, MADV_HUGEPAGE);
  data.copy(static_cast<char*>(target), data.size());
}

Mapping::Mapping(int fd, size_t size, Mode mode) : size_(size) {
  const int access = mode == Mode::ReadOnly ? PROT_READ : PROT_READ | PROT_WRITE;
  // Older kernels refuse any shared mapping of memory that is sealed against writes.
  const bool is_private = mode == Mode::ReadOnly || mode == Mode::CopyOnWrite;
  void* data =
      mmap(nullptr, size, access, is_private ? MAP_PRIVATE | MAP_NORESERVE : MAP_SHARED, fd, 0);
  if (data == MAP_FAILED) {
    throw system_error("cannot map " + std::to_string(size) + " bytes of shared memory");
  }
  data_ = static_cast<char*>(data);
  if (mode == Mode::Internal) madvise(data, size, MADV_DONTFORK);
}

void Mapping::undo_writes() const { madvise(data_, size_, MADV_DONTNEED); }

Mapping::~Mapping() {
  if (data_) munmap(data_, size_);
}

}  // namespace polypool::os
