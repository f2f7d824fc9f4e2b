#include "os/front/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "os/front/posix/descriptors.hpp"

namespace polypool::os::front {
namespace {

FileFacts facts_in(const struct stat& info) {
  return {S_ISREG(info.st_mode), static_cast<uint64_t>(info.st_size)};
}

}  // namespace

std::optional<FileFacts> facts_of_readable(const std::string& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0 || access(path.c_str(), R_OK) != 0) return std::nullopt;
  return facts_in(info);
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::standard_input() { return File(private_copy(STDIN_FILENO)); }

File File::take_standard_output() {
  File output(private_copy(STDOUT_FILENO));
  if (output && dup2(STDERR_FILENO, STDOUT_FILENO) < 0) close(STDOUT_FILENO);
  return output;
}

File File::open_to_read(const std::string& path) {
  return File(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

File File::open_to_append(const std::string& path) {
  return File(open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
}

File File::temporary_in(const std::string& directory) {
  std::string path = directory + "/polypool-XXXXXX";
  File file(mkostemp(path.data(), O_CLOEXEC));
  if (file) unlink(path.c_str());
  return file;
}

File File::rewound() const {
  lseek(descriptor_, 0, SEEK_SET);
  return File(private_copy(descriptor_));
}

std::optional<FileFacts> File::facts() const {
  struct stat info{};
  if (fstat(descriptor_, &info) != 0) return std::nullopt;
  return facts_in(info);
}

bool File::try_lock() const {
  return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool File::truncate(uint64_t size) const {
  return ftruncate(descriptor_, static_cast<off_t>(size)) == 0;
}

bool File::write_all(std::string_view data) const {
  while (!data.empty()) {
    const ssize_t size = write(descriptor_, data.data(), data.size());
    if (size < 0) return false;
    data.remove_prefix(size);
  }
  return true;
}

}  // namespace polypool::os::front
