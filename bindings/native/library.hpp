#pragma once

#include "call.hpp"
#include "os/front/libraries.hpp"

namespace polypool::native {

class Library {
 public:
  explicit Library(const std::string& path);

  // Null unless the library itself defines it. What it links, such as libc's `exit`, is no task.
  Function find(const char* name) const;

 private:
  os::front::Library library_;
};

// Tells the pool of each library in this process, if any was loaded since the last call.
void note_sources();

}  // namespace polypool::native
