#include "os/system.hpp"

#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "base/error.hpp"
#include "os/posix/dialect.hpp"

namespace polypool::os {

Pid own_pid() { return getpid(); }

void set_file_mask(int mask) { umask(mask); }

uint64_t random_number() {
  uint64_t number = 0;
  if (getentropy(&number, sizeof number) != 0) throw system_error("cannot get a random number");
  return number;
}

std::string file_identity(const std::string& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0) return "";
  return std::to_string(info.st_dev) + ':' + std::to_string(info.st_ino);
}

Environment environment() {
  Environment variables;
  for (char** entry = dialect::variables(); entry && *entry; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string::npos)
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

std::string variable_name(const std::string& name) { return name; }

std::string working_directory() {
  std::array<char, PATH_MAX> path;
  return getcwd(path.data(), path.size()) ? path.data() : "";
}

uint64_t file_stamp(const std::string& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0 || access(path.c_str(), R_OK) != 0) {
    throw system_error("cannot load " + path, errno, TP_LOAD_FAILED);
  }
  if (!S_ISREG(info.st_mode)) throw Error(TP_LOAD_FAILED, "cannot load " + path + ": not a file");
  const timespec changed = dialect::change_time(info);
  const std::array<int64_t, 4> facts = {changed.tv_sec, changed.tv_nsec, info.st_size,
                                        static_cast<int64_t>(info.st_ino)};
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(facts.data()), sizeof facts});
}

}  // namespace polypool::os
