#include "os/libraries.hpp"

#include "os/windows/win32.hpp"

namespace polypool::os {

std::vector<Export> exports_of_other_libraries(const char* name) {
  static const char kHere = 0;
  std::vector<Export> exports;
  for (const HMODULE module : loaded_modules()) {
    void* address = function_in<void>(module, name);
    if (address && module != module_at(&kHere))
      exports.push_back({narrowed(file_of(module)), address});
  }
  return exports;
}

}  // namespace polypool::os
