// Memory of a known size is a section of the paging file. What grows is a temporary file, which
// Windows keeps in memory while it can. Neither needs a seal: what is mapped cannot shrink.
#include "os/memory.hpp"

#include <winternl.h>

#include <algorithm>
#include <cstring>

#include "os/system.hpp"
#include "os/windows/handles.hpp"

extern "C" NTSTATUS NTAPI NtQuerySection(HANDLE, int, void*, SIZE_T, SIZE_T*);

namespace polypool::os {
namespace {

Fd create_section(HANDLE file, size_t size) {
  return own(CreateFileMappingW(file, nullptr, PAGE_READWRITE, size >> 32, size, nullptr),
             "cannot create " + std::to_string(size) + " bytes of shared memory");
}

// Nothing unless it is a section.
std::optional<size_t> size_of_section(int fd) {
  struct {
    void* base;
    ULONG attributes;
    LARGE_INTEGER size;
  } section{};
  if (NtQuerySection(as_native(fd), 0, &section, sizeof section, nullptr) != 0) return std::nullopt;
  return section.size.QuadPart;
}

DWORD access_for(Mapping::Mode mode) {
  if (mode == Mapping::Mode::ReadOnly) return FILE_MAP_READ;
  return mode == Mapping::Mode::CopyOnWrite ? FILE_MAP_COPY : FILE_MAP_WRITE;
}

}  // namespace

Fd create_shared_memory(size_t size) { return create_section(INVALID_HANDLE_VALUE, size); }

Fd create_growing_memory() {
  std::wstring directory(kLongestPath, L'\0');
  directory.resize(GetTempPathW(kLongestPath, directory.data()));
  const std::string path = narrowed(directory) + "polypool-" + std::to_string(random_number());
  return own(CreateFileW(widened(path).c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr,
                         CREATE_NEW, FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, nullptr),
             "cannot create shared memory as " + path);
}

void write_to_memory(int fd, size_t offset, const void* data, size_t size) {
  require_free_memory(size);
  FILE_END_OF_FILE_INFO end{};
  end.EndOfFile.QuadPart = static_cast<int64_t>(offset + size);
  if (!SetFileInformationByHandle(as_native(fd), FileEndOfFileInfo, &end, sizeof end))
    throw windows_error("cannot keep shared memory in the temporary directory");
  DWORD written = 0;
  for (size_t done = 0; data && done < size; done += written) {
    OVERLAPPED place = place_at(offset + done);
    if (!WriteFile(as_native(fd), static_cast<const char*>(data) + done, one_call_of(size - done),
                   &written, &place))
      throw windows_error("cannot fill shared memory");
  }
}

void seal_memory(int /*fd*/, bool /*against_writes*/) {}

size_t sealed_size(int fd) {
  if (const auto size = size_of_section(fd)) return *size;
  if (const auto size = size_of_file(fd)) return *size;
  throw Error(TP_INVALID, "the descriptor is not a pool's shared memory");
}

// Each runtime in a child keeps the stream that it started with, so it could not be given back.
Fd scratch_file() { return {}; }

size_t file_size_limit() { return SIZE_MAX; }

void release_pages(int fd, size_t offset, size_t size) {
  constexpr size_t kViewAlignment = 64 << 10;
  const size_t slack = offset % kViewAlignment;
  const size_t start = offset - slack;
  void* view = MapViewOfFile(as_native(fd), FILE_MAP_WRITE, start >> 32, start, slack + size);
  if (!view) return;
  VirtualAlloc(static_cast<char*>(view) + slack, size, MEM_RESET, PAGE_READWRITE);
  UnmapViewOfFile(view);
}

void copy_to_fresh_memory(void* target, std::string_view data) {
  data.copy(static_cast<char*>(target), data.size());
}

Mapping::Mapping(int fd, size_t size, Mode mode) : size_(size) {
  Fd section = size_of_section(fd) ? Fd::copy_of(fd) : create_section(as_native(fd), 0);
  data_ = static_cast<char*>(MapViewOfFile(as_native(section), access_for(mode), 0, 0, size));
  if (!data_) throw windows_error("cannot map " + std::to_string(size) + " bytes of shared memory");
  if (mode == Mode::CopyOnWrite) source_ = std::move(section);
}

// Mapping it anew would leave its address free for a moment, for any thread to take.
void Mapping::undo_writes() const {
  constexpr size_t kPage = 4096;
  const Mapping original(source_.get(), size_, Mode::ReadOnly);
  for (size_t offset = 0; offset < size_; offset += kPage) {
    const size_t size = std::min(kPage, size_ - offset);
    if (std::memcmp(data_ + offset, original.data_ + offset, size) != 0)
      std::memcpy(data_ + offset, original.data_ + offset, size);
  }
}

Mapping::~Mapping() {
  if (data_) UnmapViewOfFile(data_);
}

}  // namespace polypool::os
