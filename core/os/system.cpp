#include "os/system.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <fstream>
#include <sstream>

#include "base/error.hpp"

namespace polypool::os {
namespace {

namespace fs = std::filesystem;

// CPUs that a cgroup allows, rounded up; version 2 first, then version 1.
std::optional<int64_t> quota_of(const fs::path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota + period - 1) / period;
}

// The number behind a label such as "MemAvailable:", in a file of /proc.
std::optional<int64_t> labelled_number(const std::string& path, std::string_view label, int base) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(label)) return std::strtoll(line.c_str() + label.size(), nullptr, base);
  }
  return std::nullopt;
}

std::atomic<uint32_t> forks{0};

// At load, so that no fork can come between a first use and the registration.
[[gnu::constructor]] void count_forks() {
  pthread_atfork(nullptr, nullptr, [] { forks.fetch_add(1, std::memory_order_relaxed); });
}

// Found at load too: the loader may know us by a relative path, and the host may change directory.
const fs::path* own_directory = nullptr;

[[gnu::constructor]] void find_own_directory() {
  Dl_info info{};
  dladdr(&own_directory, &info);
  std::error_code ignored;
  own_directory = new fs::path(fs::canonical(info.dli_fname, ignored).parent_path());
}

}  // namespace

int usable_cpus() {
  cpu_set_t mask;
  int64_t cpus = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask)
                                                               : sysconf(_SC_NPROCESSORS_ONLN);
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const size_t first = line.find(':') + 1;
    const size_t second = line.find(':', first);
    const std::string controllers = line.substr(first, second - first);
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    const fs::path root = fs::path("/sys/fs/cgroup") / controllers;
    for (fs::path group = line.substr(second + 1);; group = group.parent_path()) {
      cpus = std::min(cpus, quota_of(root / group.relative_path()).value_or(cpus));
      if (!group.has_relative_path()) break;
    }
  }
  return static_cast<int>(std::max<int64_t>(cpus, 1));
}

std::optional<size_t> available_memory() {
  const auto kibibytes = labelled_number("/proc/meminfo", "MemAvailable:", 10);
  if (!kibibytes) return std::nullopt;
  return *kibibytes * 1024;
}

// umask() can read it only by changing it, under the feet of other threads.
int file_mask() {
  return static_cast<int>(labelled_number("/proc/self/status", "Umask:", 8).value_or(022));
}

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
  for (char** entry = environ; entry && *entry; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string::npos)
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

std::string value_of(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

std::string working_directory() {
  std::array<char, PATH_MAX> path;
  return getcwd(path.data(), path.size()) ? path.data() : "";
}

const fs::path& library_directory() { return *own_directory; }

std::optional<std::string> find_program(const std::string& command, const std::string& path) {
  const auto if_runnable = [](const fs::path& file) -> std::optional<std::string> {
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored) || access(file.c_str(), X_OK) != 0) return std::nullopt;
    return fs::absolute(file, ignored);
  };
  if (command.find('/') != std::string::npos) return if_runnable(command);
  std::istringstream directories(path);
  for (std::string directory; std::getline(directories, directory, ':');) {
    if (auto found = if_runnable(fs::path(directory) / command)) return found;
  }
  return std::nullopt;
}

uint64_t file_stamp(const std::string& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0 || access(path.c_str(), R_OK) != 0) {
    throw system_error("cannot load " + path, errno, TP_LOAD_FAILED);
  }
  if (!S_ISREG(info.st_mode)) throw Error(TP_LOAD_FAILED, "cannot load " + path + ": not a file");
  const std::array<int64_t, 4> facts = {info.st_ctim.tv_sec, info.st_ctim.tv_nsec, info.st_size,
                                        static_cast<int64_t>(info.st_ino)};
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(facts.data()), sizeof facts});
}

uint64_t file_stamp_or_zero(const std::string& path) {
  try {
    return file_stamp(path);
  } catch (const Error&) {
    return 0;
  }
}

std::string first_line(const std::string& path) {
  std::array<char, 256> line{};
  std::ifstream(path).get(line.data(), line.size());
  return line.data();
}

std::string stdout_path() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/fd/1", ignored);
}

MemoryGauge::MemoryGauge(pid_t pid)
    : pid_(pid),
      statm_(open(("/proc/" + std::to_string(pid) + "/statm").c_str(), O_RDONLY | O_CLOEXEC),
             "cannot measure a worker's memory") {}

std::optional<int64_t> MemoryGauge::above(int64_t limit) const {
  std::array<char, 128> text{};
  if (pread(statm_.get(), text.data(), text.size() - 1, 0) <= 0) return std::nullopt;
  char* second_field = nullptr;
  std::strtoll(text.data(), &second_field, 10);
  if (std::strtoll(second_field, nullptr, 10) * sysconf(_SC_PAGESIZE) <= limit) return std::nullopt;

  // Only now the slow file, which tells shared memory from the rest.
  const std::string status = "/proc/" + std::to_string(pid_) + "/status";
  const int64_t own = 1024 * (labelled_number(status, "RssAnon:", 10).value_or(0) +
                              labelled_number(status, "RssFile:", 10).value_or(0));
  return own > limit ? std::optional(own) : std::nullopt;
}

std::thread start_thread(std::function<void()> body) {
  struct AllBlocked {
    AllBlocked() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~AllBlocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before{};
  } const blocked;
  try {
    std::thread thread(std::move(body));
    pthread_setname_np(thread.native_handle(), "polypool");
    return thread;
  } catch (const std::system_error& error) {
    throw system_error("cannot start a thread", error.code().value());
  }
}

uint32_t fork_generation() { return forks.load(std::memory_order_relaxed); }

}  // namespace polypool::os
