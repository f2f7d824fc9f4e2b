#include <dlfcn.h>

#include "os/mapped.hpp"
#include "os/paths.hpp"
#include "os/posix/dialect.hpp"

namespace polypool::os {

std::string first_copy_of_library() {
  static const char kHere = 0;
  Dl_info own{};
  dladdr(&kHere, &own);
  // Without its version, as a link may have led to it.
  const auto stem = [](const std::string& path) {
    const std::string name = file_name(path);
    return name.substr(0, name.find('.'));
  };
  for (const std::string& path : dialect::loaded_libraries()) {
    if (stem(path) == stem(own.dli_fname)) return path;
  }
  return own.dli_fname;
}

}  // namespace polypool::os
