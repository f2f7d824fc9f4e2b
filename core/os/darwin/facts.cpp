#include <fcntl.h>
#include <libproc.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "os/system.hpp"

namespace polypool::os {

int usable_cpus() { return static_cast<int>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L)); }

// Shared memory is in files here, so it is the disk that may run out.
std::optional<size_t> available_memory() { return std::nullopt; }

// It can be read only by changing it. A file that another thread makes meanwhile stays private.
int file_mask() {
  const mode_t mask = umask(077);
  umask(mask);
  return mask;
}

std::string stdout_path() {
  std::array<char, MAXPATHLEN> path{};
  return fcntl(kStdout, F_GETPATH, path.data()) == 0 ? path.data() : "";
}

MemoryGauge::MemoryGauge(Pid pid) : pid_(pid) {}

std::optional<int64_t> MemoryGauge::above(int64_t limit) const {
  rusage_info_v2 usage{};
  if (proc_pid_rusage(pid_, RUSAGE_INFO_V2, reinterpret_cast<rusage_info_t*>(&usage)) != 0)
    return std::nullopt;
  const auto own = static_cast<int64_t>(usage.ri_phys_footprint);
  return own > limit ? std::optional(own) : std::nullopt;
}

}  // namespace polypool::os
