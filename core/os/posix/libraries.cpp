#include "os/libraries.hpp"

#include <dlfcn.h>

#include "os/posix/dialect.hpp"

namespace polypool::os {
std::vector<Export> exports_of_other_libraries(const char* name) {
  static const char kHere = 0;
  Dl_info own{};
  dladdr(&kHere, &own);
  std::vector<Export> exports;
  for (const std::string& path : dialect::loaded_libraries()) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (!library) continue;
    void* address = dlsym(library, name);
    Dl_info definer{};
    if (address && dladdr(address, &definer) && definer.dli_fbase != own.dli_fbase)
      exports.push_back({definer.dli_fname, address});
    dlclose(library);
  }
  dlerror();  // or the host would take our misses for its own
  return exports;
}

}  // namespace polypool::os
