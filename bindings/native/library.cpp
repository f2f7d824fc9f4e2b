#include "library.hpp"

#include <filesystem>
#include <stdexcept>

#include "os/paths.hpp"

namespace polypool::native {
namespace {

os::front::Library load(const std::string& path) {
  try {
    return os::front::Library(path);
  } catch (const std::runtime_error& error) {
    throw Failure{TP_LOAD_FAILED, error.what()};
  }
}

}  // namespace

Library::Library(const std::string& path) : library_(load(path)) {}

Function Library::find(const char* name) const {
  return reinterpret_cast<Function>(library_.find_function(name));
}

void note_sources() {
  for (const std::string& name : os::front::libraries_if_changed()) {
    const std::filesystem::path path = os::path_of(name);
    std::error_code ignored;
    if (path.has_parent_path()) tp_note_source(os::text_of(absolute(path, ignored)).c_str());
  }
}

}  // namespace polypool::native
