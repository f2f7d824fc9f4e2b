#include "os/system.hpp"

#include <array>
#include <fstream>

#include "base/error.hpp"

namespace polypool::os {

std::string value_of(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

uint64_t file_stamp_or_zero(const std::string& path) {
  try {
    return file_stamp(path);
  } catch (const Error&) {
    return 0;
  }
}

void require_free_memory(size_t size) {
  constexpr size_t kWorthAsking = 32 << 20;
  if (size < kWorthAsking) return;
  const auto available = available_memory();
  if (!available || size <= *available) return;
  throw Error(TP_SYSTEM, "cannot share " + std::to_string(size) + " bytes: out of memory, with " +
                             std::to_string(*available) + " bytes available");
}

std::string first_line(const std::string& path) {
  std::array<char, 256> line{};
  std::ifstream(path_of(path)).get(line.data(), line.size());
  return line.data();
}

}  // namespace polypool::os
