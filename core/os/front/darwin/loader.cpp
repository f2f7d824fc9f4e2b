#include "os/front/posix/loader.hpp"

#include <dlfcn.h>
#include <mach-o/dyld.h>
#include <mach-o/getsect.h>

#include <cstdint>

#include "os/front/libraries.hpp"

namespace polypool::os::front {

// RTLD_FIRST: dlsym looks in the library itself, and not in what that links.
const int kLoadFlags = RTLD_NOW | RTLD_LOCAL | RTLD_FIRST;

bool is_own_function(void* /*library*/, const char* /*name*/, const void* address) {
  Dl_info info{};
  if (!dladdr(address, &info)) return false;
  unsigned long size = 0;
  const uint8_t* code =
      getsectiondata(static_cast<const mach_header_64*>(info.dli_fbase), "__TEXT", "__text", &size);
  return code && address >= code && address < code + size;
}

std::vector<std::string> libraries_if_changed() {
  static uint32_t known_count = 0;
  const uint32_t count = _dyld_image_count();
  std::vector<std::string> paths;
  if (count == known_count) return paths;
  known_count = count;
  for (uint32_t index = 0; index < count; ++index) {
    if (const char* path = _dyld_get_image_name(index)) paths.emplace_back(path);
  }
  return paths;
}

}  // namespace polypool::os::front
