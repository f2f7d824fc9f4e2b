#include "os/front/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <random>

#include "os/front/windows/win32.hpp"

namespace polypool::os::front {
namespace {

File open_file(const std::string& path, int flags) {
  return File(
      _wopen(widened(path).c_str(), flags | _O_BINARY | _O_NOINHERIT, _S_IREAD | _S_IWRITE));
}

// What _dup gives, children would inherit.
File private_copy(int descriptor) {
  const HANDLE self = GetCurrentProcess();
  const HANDLE original = handle_of(descriptor);
  HANDLE copy = nullptr;
  // The C runtime has -1 and -2 for a stream that is closed, and the first names this process too.
  if (reinterpret_cast<intptr_t>(original) < 0 ||
      !DuplicateHandle(self, original, self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS)) {
    errno = EBADF;
    return {};
  }
  return File(_open_osfhandle(reinterpret_cast<intptr_t>(copy), _O_BINARY | _O_NOINHERIT));
}

}  // namespace

std::optional<FileFacts> facts_of_readable(const std::string& path) {
  const bool is_device = path.starts_with(R"(\\.\)") || path.starts_with("//./");
  if (is_device) return FileFacts{false, 0};
  const File file = File::open_to_read(path);
  return file ? file.facts() : std::nullopt;
}

File::~File() {
  if (descriptor_ >= 0) _close(descriptor_);
}

File File::standard_input() { return private_copy(0); }

File File::take_standard_output() {
  File output = private_copy(1);
  if (!output) return output;
  if (_dup2(2, 1) != 0) _close(1);
  SetStdHandle(STD_OUTPUT_HANDLE, handle_of(1));
  return output;
}

File File::open_to_read(const std::string& path) { return open_file(path, _O_RDONLY); }

File File::open_to_append(const std::string& path) {
  return open_file(path, _O_RDWR | _O_CREAT | _O_APPEND);
}

File File::temporary_in(const std::string& directory) {
  std::random_device random;
  const std::string name = "/polypool-" + std::to_string(random()) + std::to_string(random());
  return open_file(directory + name, _O_RDWR | _O_CREAT | _O_EXCL | _O_TEMPORARY);
}

File File::rewound() const {
  _lseeki64(descriptor_, 0, SEEK_SET);
  return private_copy(descriptor_);
}

std::optional<FileFacts> File::facts() const {
  LARGE_INTEGER size{};
  const HANDLE handle = handle_of(descriptor_);
  const bool is_regular = GetFileType(handle) == FILE_TYPE_DISK && GetFileSizeEx(handle, &size);
  return FileFacts{is_regular, static_cast<uint64_t>(size.QuadPart)};
}

// A locked byte cannot be read, so this one lies far beyond any file's end.
bool File::try_lock() const {
  OVERLAPPED place{};
  place.OffsetHigh = INT32_MAX;
  const DWORD flags = LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY;
  return LockFileEx(handle_of(descriptor_), flags, 0, 1, 0, &place) ||
         GetLastError() != ERROR_LOCK_VIOLATION;
}

bool File::truncate(uint64_t size) const {
  return _chsize_s(descriptor_, static_cast<int64_t>(size)) == 0;
}

bool File::write_all(std::string_view data) const {
  while (!data.empty()) {
    const int size = _write(descriptor_, data.data(), std::min<size_t>(data.size(), INT_MAX));
    if (size < 0) return false;
    data.remove_prefix(size);
  }
  return true;
}

}  // namespace polypool::os::front
