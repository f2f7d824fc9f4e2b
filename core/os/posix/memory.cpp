#include "os/memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <memory>

#include "base/error.hpp"
#include "os/posix/dialect.hpp"
#include "os/posix/kernel.hpp"
#include "os/system.hpp"

namespace polypool::os {

namespace {

// Asking for more than the limit would raise SIGXFSZ in the host.
void require_file_size(size_t size) {
  if (size <= file_size_limit()) return;
  throw Error(TP_SYSTEM, "the limit on file size leaves no room for " + std::to_string(size) +
                             " bytes of shared memory");
}

// A file cannot be sealed. This mode is its maker's word that it will keep its size.
constexpr mode_t kFinishedMode = 0400;

// Not shm_open: on macOS that can neither grow nor be read, and in containers it has little room.
Fd create_temporary_file() {
  std::error_code unusable;
  const std::string directory = std::filesystem::temp_directory_path(unusable);
  std::string path = (unusable ? "/tmp" : directory) + "/polypool-XXXXXX";
  const std::string what = "cannot create shared memory as " + path;
  const int fd = mkostemp(path.data(), O_CLOEXEC);
  if (fd >= 0) unlink(path.c_str());
  return {fd, what.c_str()};
}

Fd create_memory(const char* name) {
  const int fd = kernel::create_memory(name);
  return fd < 0 ? create_temporary_file() : Fd(fd, "cannot create shared memory");
}

// Writing to a mapped file on a full disk would raise SIGBUS.
void resize(int fd, size_t size, size_t growth) {
  struct statvfs disk{};
  const bool is_on_disk = fstatvfs(fd, &disk) == 0 && disk.f_blocks > 0;
  if (is_on_disk && growth / disk.f_frsize > disk.f_bavail)
    throw system_error("cannot keep shared memory in the temporary directory", ENOSPC);
  if (ftruncate(fd, static_cast<off_t>(size)) != 0) throw system_error("cannot size shared memory");
}

void* map(void* place, int fd, size_t size, Mapping::Mode mode) {
  using Mode = Mapping::Mode;
  const int access = mode == Mode::ReadOnly ? PROT_READ : PROT_READ | PROT_WRITE;
  // Older kernels refuse any shared mapping of memory that is sealed against writes.
  const bool is_private = mode == Mode::ReadOnly || mode == Mode::CopyOnWrite;
  const int sharing = is_private ? MAP_PRIVATE | MAP_NORESERVE : MAP_SHARED;
  return mmap(place, size, access, sharing | (place ? MAP_FIXED : 0), fd, 0);
}

}  // namespace

Fd create_growing_memory() { return create_memory("polypool"); }

Fd scratch_file() { return create_memory("polypool-output"); }

Fd create_shared_memory(size_t size) {
  require_file_size(size);
  Fd fd = create_growing_memory();
  resize(fd.get(), size, size);
  seal_memory(fd.get(), false);
  return fd;
}

void write_to_memory(int fd, size_t offset, const void* data, size_t size) {
  require_free_memory(size);
  require_file_size(offset + size);
  resize(fd, offset + size, size);
  for (size_t done = 0; data && done < size;) {
    const ssize_t written = pwrite(fd, static_cast<const char*>(data) + done, size - done,
                                   static_cast<off_t>(offset + done));
    if (written < 0 && errno != EINTR) throw system_error("cannot fill shared memory");
    done += std::max<ssize_t>(written, 0);
  }
}

void seal_memory(int fd, bool against_writes) {
  if (kernel::seal(fd, against_writes) != 0 && fchmod(fd, kFinishedMode) != 0)
    throw system_error("cannot seal shared memory");
}

size_t sealed_size(int fd) {
  struct stat info{};
  if (fstat(fd, &info) == 0) {
    const bool is_finished = info.st_mode == (S_IFREG | kFinishedMode) && info.st_nlink == 0;
    if (is_finished || kernel::is_sealed(fd)) return info.st_size;
  }
  throw Error(TP_INVALID, "the descriptor is not a pool's shared memory");
}

size_t file_size_limit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

void copy_to_fresh_memory(void* target, std::string_view data) {
  constexpr size_t kHugePage = 2 << 20;
  void* aligned = target;
  size_t size = data.size();
  if (size >= 2 * kHugePage && std::align(kHugePage, kHugePage, aligned, size))
    kernel::prefer_huge_pages(aligned, size / kHugePage * kHugePage);
  data.copy(static_cast<char*>(target), data.size());
}

Mapping::Mapping(int fd, size_t size, Mode mode) : size_(size) {
  if (mode == Mode::CopyOnWrite && !kernel::kDropsPrivatePages) source_ = Fd::copy_of(fd);
  void* data = map(nullptr, fd, size, mode);
  if (data == MAP_FAILED) {
    throw system_error("cannot map " + std::to_string(size) + " bytes of shared memory");
  }
  data_ = static_cast<char*>(data);
  if (mode == Mode::Internal) dialect::keep_from_forks(data, size);
}

void Mapping::undo_writes() const {
  if (source_) {
    map(data_, source_.get(), size_, Mode::CopyOnWrite);
  } else {
    kernel::drop_private_pages(data_, size_);
  }
}

Mapping::~Mapping() {
  if (data_) munmap(data_, size_);
}

}  // namespace polypool::os
