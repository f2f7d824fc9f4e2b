// A descriptor is a handle, except that 1 and 2 stand for the standard streams.
#pragma once

#include <functional>
#include <memory>

#include "base/error.hpp"
#include "os/fd.hpp"
#include "os/windows/win32.hpp"

namespace polypool::os {

Error windows_error(const std::string& what, DWORD code = GetLastError(),
                    tp_status status = TP_SYSTEM);

HANDLE as_native(int fd);
inline HANDLE as_native(const Fd& fd) { return as_native(fd.get()); }

// Takes the result of a system call, and throws with `what` and the cause if that failed.
Fd own(HANDLE handle, const std::string& what, tp_status status = TP_SYSTEM);

// It stays set until it is reset.
Fd create_event();

// Empty if it fails.
Fd open_shared_file(const std::string& path, DWORD access, DWORD disposition, DWORD flags = 0);

// Nothing unless it is a regular file.
std::optional<size_t> size_of_file(int fd);

inline OVERLAPPED place_at(uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

// As much of a size as one read or write takes.
inline DWORD one_call_of(size_t size) { return size < (1 << 30) ? size : 1 << 30; }

// What a descriptor needs besides its handle. It ends just before that is closed.
struct Attachment {
  virtual ~Attachment() = default;
};
void attach(int fd, std::shared_ptr<Attachment> attachment);
std::shared_ptr<Attachment> attachment_of(int fd);

// Calls back once, on a thread of the system's, when the event is set. Never after its own end.
class Trigger {
 public:
  Trigger(HANDLE event, std::function<void()> on_set);
  Trigger(const Trigger&) = delete;
  ~Trigger() { UnregisterWaitEx(wait_, INVALID_HANDLE_VALUE); }

 private:
  std::function<void()> on_set_;
  HANDLE wait_ = nullptr;
};

}  // namespace polypool::os
