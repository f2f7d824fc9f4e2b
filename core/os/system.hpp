// Facts about this machine and this process.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <thread>

#include "base/time.hpp"
#include "os/fd.hpp"

namespace polypool::os {

using Environment = std::map<std::string, std::string>;

inline Nanos now() { return std::chrono::steady_clock::now().time_since_epoch(); }

// Within the affinity mask and the cgroup's quota.
int usable_cpus();

Environment environment();

// Empty if the directory is gone.
std::string working_directory();

// The real directory of this shared library.
const std::filesystem::path& library_directory();

// Searches `path`, a list like PATH, unless `command` has a slash.
std::optional<std::string> find_program(const std::string& command, const std::string& path);

// Differs once the file was edited or replaced. Throws TP_LOAD_FAILED unless it is a readable file.
uint64_t file_stamp(const std::string& path);

std::string first_line(const std::string& path);

// Where this process's stdout leads.
std::string stdout_path();

// Reads the resident size of a process again and again.
class MemoryGauge {
 public:
  explicit MemoryGauge(pid_t pid);
  int64_t resident_bytes() const;

 private:
  Fd statm_;
};

// The thread blocks all signals, which belong to the host.
std::thread start_thread(std::function<void()> body);

// Goes up in the child of each fork.
uint32_t fork_generation();

}  // namespace polypool::os
