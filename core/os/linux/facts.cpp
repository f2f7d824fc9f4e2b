// What /proc and /sys tell.
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>

#include "os/posix/dialect.hpp"
#include "os/system.hpp"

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

std::string stdout_path() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/fd/1", ignored);
}

// A process whose first thread has left looks like a zombie too, but has other threads.
bool dialect::has_ended(Pid pid) {
  if (kill(pid, 0) != 0 && errno == ESRCH) return true;
  const std::string directory = "/proc/" + std::to_string(pid);
  return first_line(directory + "/stat").find(") Z ") != std::string::npos &&
         labelled_number(directory + "/status", "Threads:", 10) == 1;
}

MemoryGauge::MemoryGauge(Pid pid)
    : pid_(pid),
      source_(open(("/proc/" + std::to_string(pid) + "/statm").c_str(), O_RDONLY | O_CLOEXEC),
              "cannot measure a worker's memory") {}

std::optional<int64_t> MemoryGauge::above(int64_t limit) const {
  std::array<char, 128> text{};
  if (pread(source_.get(), text.data(), text.size() - 1, 0) <= 0) return std::nullopt;
  char* second_field = nullptr;
  std::strtoll(text.data(), &second_field, 10);
  if (std::strtoll(second_field, nullptr, 10) * sysconf(_SC_PAGESIZE) <= limit) return std::nullopt;

  // Only now the slow file, which tells shared memory from the rest.
  const std::string status = "/proc/" + std::to_string(pid_) + "/status";
  const int64_t own = 1024 * (labelled_number(status, "RssAnon:", 10).value_or(0) +
                              labelled_number(status, "RssFile:", 10).value_or(0));
  return own > limit ? std::optional(own) : std::nullopt;
}

}  // namespace polypool::os
