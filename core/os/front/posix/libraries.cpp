#include "os/front/libraries.hpp"

#include <dlfcn.h>

#include <stdexcept>

#include "os/front/posix/loader.hpp"

namespace polypool::os::front {

const char* const kSearchPathFlag = "-Wl,-rpath,";

Library::Library(const std::string& path) : handle_(dlopen(path.c_str(), kLoadFlags)) {
  if (handle_) return;
  std::string reason = dlerror();
  const std::string label = path + ": ";
  if (const size_t at = reason.find(label); at != std::string::npos)
    reason.erase(0, at + label.size());
  throw std::runtime_error(reason);
}

void* Library::find_function(const char* name) const {
  void* address = dlsym(handle_, name);
  return address && is_own_function(handle_, name, address) ? address : nullptr;
}

std::string library_at(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) ? info.dli_fname : "";
}

}  // namespace polypool::os::front
