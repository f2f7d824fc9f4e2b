// Facts about this machine and this process.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/time.hpp"
#include "os/fd.hpp"
#include "os/paths.hpp"
#include "os/thread.hpp"

namespace polypool::os {

using Pid = int32_t;
// On Windows, where case does not count, this process's names are given in capitals.
using Environment = std::map<std::string, std::string>;

inline Nanos now() { return std::chrono::steady_clock::now().time_since_epoch(); }

Pid own_pid();

// Within the affinity mask and the cgroup's quota.
int usable_cpus();

// Bytes that could be taken without swapping, if the system tells.
std::optional<size_t> available_memory();
// Throws if that is less. A kernel may grant what it lacks, and then kill some process for it.
void require_free_memory(size_t size);

Environment environment();
// As `environment` spells it.
std::string variable_name(const std::string& name);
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
  explicit MemoryGauge(Pid pid);
  // Its resident bytes without shared memory, if they are above the limit.
  std::optional<int64_t> above(int64_t limit) const;

 private:
  Pid pid_;
  Fd source_;
};

}  // namespace polypool::os
