#include "os/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "os/paths.hpp"
#include "os/posix/kernel.hpp"
#include "os/system.hpp"

namespace polypool::os {
namespace {

Fd open_private(const std::string& path, int flags) {
  const std::string what = "cannot open " + path;
  return {open(path.c_str(), flags | O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600),
          what.c_str()};
}

std::string own_user() { return std::to_string(geteuid()); }

}  // namespace

// Not TMPDIR: processes that differ in it must still find each other.
std::string meeting_directory() {
  const std::string base = environment()["XDG_RUNTIME_DIR"];
  return is_absolute(base) ? base + "/polypool" : "/tmp/polypool-" + own_user();
}

std::string fileless_socket(const std::string& name) {
  if (!kernel::kHasAbstractSockets) return "";
  // Containers may have such names in common, and yet each have its own files at this path.
  const std::string directory = meeting_directory();
  const std::string place =
      own_user() + directory + file_identity(path_of(directory).parent_path());
  return '\0' + ("polypool/" + std::to_string(std::hash<std::string>()(place))) + '/' + name;
}

void require_private_directory(const std::string& path) {
  struct stat info{};
  if ((mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) || lstat(path.c_str(), &info) != 0) {
    throw system_error("cannot create " + path);
  }
  const auto refuse = [&](const char* why) {
    return Error(TP_INVALID, "refusing " + path + ": " + why);
  };
  if (!S_ISDIR(info.st_mode)) throw refuse("it is not a directory");
  if (info.st_uid != geteuid()) throw refuse("another user owns it");
  if ((info.st_mode & 077) != 0) throw refuse("other users can enter it; its mode must be 0700");
}

Fd lock_file(const std::string& path) {
  Fd file = open_private(path, 0);
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno == EWOULDBLOCK) return {};
  throw system_error("cannot lock " + path);
}

Fd open_log(const std::string& path) { return open_private(path, O_APPEND); }

void bound_log(int log, const std::string& older_path, size_t limit) {
  struct stat info{};
  if (fstat(log, &info) != 0 || static_cast<size_t>(info.st_size) <= limit) return;
  const std::string end = read_tail(log, limit);
  if (ftruncate(log, 0) != 0) return;
  try {
    write_all(open_private(older_path, O_TRUNC).get(), end);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its directory was deleted
  }
}

Fd create_file(const std::string& path) {
  const int fd = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK, 0666);
  if (fd < 0) throw system_error("cannot write " + path, errno, TP_INVALID);
  return {fd, "cannot keep a file open"};
}

void write_at(int fd, size_t offset, std::string_view data) {
  if (lseek(fd, static_cast<off_t>(offset), SEEK_SET) >= 0) write_all(fd, data);
}

bool is_file(int fd, const std::string& path) {
  struct stat open{};
  struct stat named{};
  return fstat(fd, &open) == 0 && stat(path.c_str(), &named) == 0 && open.st_dev == named.st_dev &&
         open.st_ino == named.st_ino;
}

void link_file(const std::string& path, const std::string& second_path) {
  remove_file(second_path);
  [[maybe_unused]] const int result = link(path.c_str(), second_path.c_str());
}

void remove_file(const std::string& path) { unlink(path.c_str()); }

}  // namespace polypool::os
