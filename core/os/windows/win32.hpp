// Text, modules and waits as Windows has them. The command and the bindings use this too.
#pragma once

// clang-format off
#include <windows.h>
#include <psapi.h>
// clang-format on

#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace polypool::os {

// What is not valid becomes U+FFFD, in both.
inline std::wstring widened(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

inline std::string narrowed(std::wstring_view text) {
  std::string bytes(text.size() * 3, '\0');
  bytes.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()),
                                   bytes.data(), static_cast<int>(bytes.size()), nullptr, nullptr));
  return bytes;
}

inline std::wstring in_capitals(std::wstring_view text) {
  std::wstring capitals(text);
  LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, text.data(), static_cast<int>(text.size()),
               capitals.data(), static_cast<int>(capitals.size()));
  return capitals;
}

inline constexpr DWORD kLongestPath = 32768;

// Null is the program.
inline std::wstring file_of(HMODULE module) {
  std::wstring path(kLongestPath, L'\0');
  path.resize(GetModuleFileNameW(module, path.data(), kLongestPath));
  return path;
}

inline HMODULE module_at(const void* address) {
  MEMORY_BASIC_INFORMATION region{};
  VirtualQuery(address, &region, sizeof region);
  return static_cast<HMODULE>(region.AllocationBase);
}

inline std::vector<HMODULE> loaded_modules() {
  std::vector<HMODULE> modules;
  for (size_t count = 64; count != modules.size();) {
    modules.resize(count);
    DWORD size = 0;
    K32EnumProcessModules(GetCurrentProcess(), modules.data(), count * sizeof(HMODULE), &size);
    count = size / sizeof(HMODULE);
  }
  return modules;
}

template <typename Function>
Function* function_in(HMODULE module, const char* name) {
  if (!module) return nullptr;
  return reinterpret_cast<Function*>(reinterpret_cast<void*>(GetProcAddress(module, name)));
}

inline bool is_set(HANDLE event) { return WaitForSingleObject(event, 0) == WAIT_OBJECT_0; }

// One call on a pipe, which is given up if it is still under way when this ends.
class Operation {
 public:
  explicit Operation(HANDLE pipe) : pipe_(pipe) {
    overlapped.hEvent = CreateEventW(nullptr, TRUE, FALSE, nullptr);
    if (!overlapped.hEvent) throw std::bad_alloc();
  }
  Operation(const Operation&) = delete;
  ~Operation() {
    settle();
    CloseHandle(overlapped.hEvent);
  }

  // Takes what the call returned.
  void began(BOOL is_done) {
    error_ = is_done ? ERROR_SUCCESS : GetLastError();
    if (error_ != ERROR_IO_PENDING) SetEvent(overlapped.hEvent);
  }

  // Ends it at once. ERROR_OPERATION_ABORTED if it would have had to wait.
  DWORD settle() {
    if (error_ != ERROR_IO_PENDING) return error_;
    CancelIoEx(pipe_, &overlapped);
    DWORD size = 0;
    error_ = GetOverlappedResult(pipe_, &overlapped, &size, TRUE) ? ERROR_SUCCESS : GetLastError();
    return error_;
  }

  HANDLE ended() const { return overlapped.hEvent; }
  size_t bytes_moved() const { return overlapped.InternalHigh; }

  OVERLAPPED overlapped{};

 private:
  HANDLE pipe_;
  DWORD error_ = ERROR_SUCCESS;
};

// What poll does on Unix. A read of nothing ends once a pipe has data, or has been hung up. A
// process or an event needs no such help.
class Readiness {
 public:
  explicit Readiness(HANDLE handle) : handle_(handle) {
    if (GetFileType(handle) != FILE_TYPE_PIPE) return;
    read_.emplace(handle);
    read_->began(ReadFile(handle, &nothing_, 0, nullptr, &read_->overlapped));
  }

  HANDLE event() const { return read_ ? read_->ended() : handle_; }

 private:
  HANDLE handle_;
  char nothing_ = 0;
  std::optional<Operation> read_;
};

}  // namespace polypool::os
