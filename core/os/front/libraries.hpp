// Shared libraries. Paths are UTF-8.
#pragma once

#include <string>
#include <vector>

namespace polypool::os::front {

// It is never unloaded: its threads and exit handlers may still need it.
class Library {
 public:
  // Throws std::runtime_error, with a reason that does not repeat the path.
  explicit Library(const std::string& path);

  // Null unless it is code, and the library itself defines it. What it links does not count.
  void* find_function(const char* name) const;

 private:
  void* handle_;
};

// The paths of all that this process has loaded, or none if it has loaded nothing since last time.
std::vector<std::string> libraries_if_changed();

// The path under which the library that holds this address was loaded.
std::string library_at(const void* address);

// The linker's flag that makes a program look for libraries in the directory that follows it.
// Null where a program has no such list.
extern const char* const kSearchPathFlag;

}  // namespace polypool::os::front
