#include <cstdint>
#include <filesystem>
#include <fstream>

#include "os/mapped.hpp"

namespace polypool::os {

std::optional<bool> is_mapped_from(const void* address, const std::string& path) {
  std::ifstream maps("/proc/self/maps");
  if (!maps) return std::nullopt;
  std::error_code missing;
  const std::string real = std::filesystem::canonical(path, missing);
  if (missing) return false;
  const auto wanted = reinterpret_cast<uintptr_t>(address);
  for (std::string line; std::getline(maps, line);) {
    char* dash = nullptr;
    const uintptr_t start = std::strtoull(line.c_str(), &dash, 16);
    const uintptr_t end = std::strtoull(dash + 1, nullptr, 16);
    if (start <= wanted && wanted < end) return line.ends_with(" " + real);
  }
  return false;
}

}  // namespace polypool::os
