#include <libproc.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>

#include "os/mapped.hpp"

namespace polypool::os {

std::optional<bool> is_mapped_from(const void* address, const std::string& path) {
  proc_regionwithpathinfo region{};
  const auto wanted = reinterpret_cast<uintptr_t>(address);
  if (proc_pidinfo(getpid(), PROC_PIDREGIONPATHINFO, wanted, &region, sizeof region) <= 0)
    return std::nullopt;
  const vinfo_stat& mapped = region.prp_vip.vip_vi.vi_stat;
  struct stat named = {};
  return stat(path.c_str(), &named) == 0 && named.st_ino == mapped.vst_ino &&
         static_cast<uint32_t>(named.st_dev) == mapped.vst_dev;
}

}  // namespace polypool::os
