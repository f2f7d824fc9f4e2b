#include "os/mapped.hpp"

#include "os/paths.hpp"
#include "os/windows/win32.hpp"

namespace polypool::os {

// Windows lets nobody delete or replace a file while it is mapped.
std::optional<bool> is_mapped_from(const void* address, const std::string& path) {
  MEMORY_BASIC_INFORMATION region{};
  std::error_code ignored;
  return VirtualQuery(address, &region, sizeof region) != 0 && region.Type == MEM_MAPPED &&
         std::filesystem::exists(path_of(path), ignored);
}

// Of several modules with one name, the loader gives the first.
std::string first_copy_of_library() { return narrowed(file_of(GetModuleHandleW(L"polypool.dll"))); }

}  // namespace polypool::os
