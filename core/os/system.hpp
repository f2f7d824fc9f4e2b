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

// Bytes that could be taken without swapping, if the system tells.
std::optional<size_t> available_memory();

Environment environment();
// Empty if it is not set.
std::string value_of(const Environment& environment, const std::string& name);

// This process's umask.
int file_mask();
void set_file_mask(int mask);

uint64_t random_number();

// Empty if the directory is gone.
std::string working_directory();

// Tells a file from another that has since taken its path. Empty if there is none.
std::string file_identity(const std::string& path);

// The real directory of this shared library.
const std::filesystem::path& library_directory();

// Searches `path`, a list like PATH, unless `command` has a slash.
std::optional<std::string> find_program(const std::string& command, const std::string& path);

// Differs once the file was edited or replaced. Throws TP_LOAD_FAILED unless it is a readable file.
uint64_t file_stamp(const std::string& path);

// The same, and 0 for a file that cannot be loaded.
uint64_t file_stamp_or_zero(const std::string& path);

std::string first_line(const std::string& path);

// Where this process's stdout leads.
std::string stdout_path();

// Reads the resident size of a process again and again.
class MemoryGauge {
 public:
  explicit MemoryGauge(pid_t pid);
  // Its resident bytes without shared memory, if they are above the limit.
  std::optional<int64_t> above(int64_t limit) const;

 private:
  pid_t pid_;
  Fd statm_;
};

// The thread blocks all signals, which belong to the host.
std::thread start_thread(std::function<void()> body);

// Goes up in the child of each fork.
uint32_t fork_generation();

}  // namespace polypool::os
