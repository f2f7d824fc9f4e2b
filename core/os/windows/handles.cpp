#include "os/windows/handles.hpp"

#include <mutex>
#include <unordered_map>

namespace polypool::os {
namespace {

struct Attachments {
  std::mutex mutex;
  std::unordered_map<int, std::shared_ptr<Attachment>> by_descriptor;
};

// Never destroyed, as threads may outlive main.
Attachments& attachments() {
  static auto* const all = new Attachments;
  return *all;
}

std::shared_ptr<Attachment> detach(int fd) {
  const std::lock_guard lock(attachments().mutex);
  auto entry = attachments().by_descriptor.extract(fd);
  return entry ? std::move(entry.mapped()) : nullptr;
}

}  // namespace

// In the words that every other system uses, where there are any.
Error windows_error(const std::string& what, DWORD code, tp_status status) {
  const auto cause = std::system_category().default_error_condition(static_cast<int>(code));
  return {status, what + ": " + cause.message()};
}

HANDLE as_native(int fd) {
  if (fd == kStdout) return GetStdHandle(STD_OUTPUT_HANDLE);
  if (fd == kStderr) return GetStdHandle(STD_ERROR_HANDLE);
  return fd < 0 ? nullptr : LongToHandle(fd);  // as a handle, -1 is this process
}

Fd own(HANDLE handle, const std::string& what, tp_status status) {
  if (!handle || handle == INVALID_HANDLE_VALUE) throw windows_error(what, GetLastError(), status);
  return {HandleToLong(handle), ""};
}

Fd::Fd(int result, const char* what) : fd_(result) {
  if (result < 0) throw windows_error(what);
}

Fd::~Fd() {
  if (fd_ < 0) return;
  detach(fd_);
  CloseHandle(as_native(fd_));
}

Fd Fd::copy_of(int fd) {
  const HANDLE self = GetCurrentProcess();
  HANDLE copy = nullptr;
  DuplicateHandle(self, as_native(fd), self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS);
  return own(copy, "cannot copy a descriptor");
}

Fd create_event() {
  return own(CreateEventW(nullptr, TRUE, FALSE, nullptr), "cannot create an event");
}

Fd open_shared_file(const std::string& path, DWORD access, DWORD disposition, DWORD flags) {
  constexpr DWORD kWithAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  const HANDLE file =
      CreateFileW(widened(path).c_str(), access, kWithAll, nullptr, disposition, flags, nullptr);
  return file == INVALID_HANDLE_VALUE ? Fd() : own(file, "");
}

std::optional<size_t> size_of_file(int fd) {
  LARGE_INTEGER size{};
  if (GetFileType(as_native(fd)) != FILE_TYPE_DISK || !GetFileSizeEx(as_native(fd), &size))
    return std::nullopt;
  return size.QuadPart;
}

void attach(int fd, std::shared_ptr<Attachment> attachment) {
  const std::lock_guard lock(attachments().mutex);
  attachments().by_descriptor[fd].swap(attachment);
}

std::shared_ptr<Attachment> attachment_of(int fd) {
  const std::lock_guard lock(attachments().mutex);
  const auto found = attachments().by_descriptor.find(fd);
  return found == attachments().by_descriptor.end() ? nullptr : found->second;
}

Trigger::Trigger(HANDLE event, std::function<void()> on_set) : on_set_(std::move(on_set)) {
  const auto fire = [](void* trigger, BOOLEAN) { static_cast<Trigger*>(trigger)->on_set_(); };
  constexpr ULONG kFlags = WT_EXECUTEONLYONCE | WT_EXECUTEINWAITTHREAD;
  if (!RegisterWaitForSingleObject(&wait_, event, fire, this, INFINITE, kFlags))
    throw windows_error("cannot watch a descriptor");
}

}  // namespace polypool::os
