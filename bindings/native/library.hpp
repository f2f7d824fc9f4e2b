#pragma once

#include "call.hpp"

namespace polypool::native {

// It is never unloaded: its threads and exit handlers may still need it.
class Library {
 public:
  explicit Library(const std::string& path);

  // Null unless the library itself defines it. What it links, such as libc's `exit`, is no task.
  Function find(const char* name) const;

 private:
  void* handle_;
};

// Tells the pool of each library in this process, if any was loaded since the last call.
void note_sources();

}  // namespace polypool::native
