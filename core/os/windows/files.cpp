#include "os/files.hpp"

#include "os/system.hpp"
#include "os/windows/handles.hpp"
#include "os/windows/owner.hpp"

namespace polypool::os {
namespace {

Fd open_or_create(const std::string& path, DWORD access) {
  Fd file = open_shared_file(path, access, OPEN_ALWAYS);
  if (!file) throw windows_error("cannot open " + path);
  return file;
}

Fd open_for_facts(const std::string& path) {
  return open_shared_file(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
}

std::string identity_of(int fd) {
  BY_HANDLE_FILE_INFORMATION info{};
  if (!GetFileInformationByHandle(as_native(fd), &info)) return "";
  const uint64_t index = uint64_t{info.nFileIndexHigh} << 32 | info.nFileIndexLow;
  return std::to_string(info.dwVolumeSerialNumber) + ':' + std::to_string(index);
}

// Empty unless it is a file.
std::string path_behind(int fd) {
  if (!size_of_file(fd)) return "";
  std::wstring wide(kLongestPath, L'\0');
  wide.resize(GetFinalPathNameByHandleW(as_native(fd), wide.data(), kLongestPath, 0));
  return full_path(narrowed(wide));
}

}  // namespace

// A process that is not elevated could not pass its handles to one that is, and must not direct it.
std::string meeting_directory() {
  const Environment variables = environment();
  if (const std::string base = value_of(variables, "XDG_RUNTIME_DIR"); is_absolute(base))
    return base + "\\polypool";
  const std::string base = value_of(variables, "LOCALAPPDATA");
  if (!is_absolute(base))
    throw Error(TP_INVALID, "shared pools meet under LOCALAPPDATA, which is not set");
  return base + (is_elevated() ? "\\polypool-elevated" : "\\polypool");
}

std::string fileless_socket(const std::string& /*name*/) { return ""; }

void require_private_directory(const std::string& path) {
  if (!CreateDirectoryW(widened(path).c_str(), for_this_user_only()) &&
      GetLastError() != ERROR_ALREADY_EXISTS)
    throw windows_error("cannot create " + path);
  const DWORD kind = GetFileAttributesW(widened(path).c_str()) &
                     (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT);
  if (kind != FILE_ATTRIBUTE_DIRECTORY)
    throw Error(TP_INVALID, "refusing " + path + ": it is not a directory");
  const Fd directory =
      open_shared_file(path, READ_CONTROL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (!is_owned_by_this_user(as_native(directory)))
    throw Error(TP_INVALID, "refusing " + path + ": another user owns it");
}

Fd lock_file(const std::string& path) {
  Fd file = open_or_create(path, GENERIC_READ | GENERIC_WRITE);
  OVERLAPPED start{};
  constexpr DWORD kFlags = LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY;
  if (LockFileEx(as_native(file), kFlags, 0, 1, 0, &start)) return file;
  if (GetLastError() == ERROR_LOCK_VIOLATION) return {};
  throw windows_error("cannot lock " + path);
}

Fd open_log(const std::string& path) {
  return open_or_create(path, GENERIC_READ | FILE_APPEND_DATA);
}

void bound_log(int log, const std::string& older_path, size_t limit) {
  if (size_of_file(log).value_or(0) <= limit) return;
  const std::string end = read_tail(log, limit);
  // A handle that only appends cannot shorten its file.
  const Fd writer = open_shared_file(path_behind(log), GENERIC_WRITE, OPEN_EXISTING);
  if (!SetEndOfFile(as_native(writer))) return;
  write_all(open_shared_file(older_path, GENERIC_WRITE, CREATE_ALWAYS).get(), end);
}

Fd create_file(const std::string& path) {
  Fd file = open_shared_file(path, GENERIC_WRITE, CREATE_ALWAYS);
  if (!file) throw windows_error("cannot write " + path, GetLastError(), TP_INVALID);
  return file;
}

void write_at(int fd, size_t offset, std::string_view data) {
  LARGE_INTEGER place{};
  place.QuadPart = static_cast<int64_t>(offset);
  if (SetFilePointerEx(as_native(fd), place, nullptr, FILE_BEGIN)) write_all(fd, data);
}

std::string file_identity(const std::string& path) {
  return identity_of(open_for_facts(path).get());
}

uint64_t file_stamp(const std::string& path) {
  const Fd file = open_shared_file(path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (!file) throw windows_error("cannot load " + path, GetLastError(), TP_LOAD_FAILED);
  FILE_BASIC_INFO info{};
  GetFileInformationByHandleEx(as_native(file), FileBasicInfo, &info, sizeof info);
  const auto size = size_of_file(file.get());
  if (!size || (info.FileAttributes & FILE_ATTRIBUTE_DIRECTORY))
    throw Error(TP_LOAD_FAILED, "cannot load " + path + ": not a file");
  return std::hash<std::string>()(identity_of(file.get()) + ':' + std::to_string(*size) + ':' +
                                  std::to_string(info.ChangeTime.QuadPart));
}

bool is_file(int fd, const std::string& path) {
  return size_of_file(fd) && identity_of(fd) == file_identity(path);
}

void link_file(const std::string& path, const std::string& second_path) {
  remove_file(second_path);
  CreateHardLinkW(widened(second_path).c_str(), widened(path).c_str(), nullptr);
}

void remove_file(const std::string& path) { DeleteFileW(widened(path).c_str()); }

std::string stdout_path() { return path_behind(kStdout); }

}  // namespace polypool::os
