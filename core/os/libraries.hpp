// The shared libraries in this process.
#pragma once

#include <string>
#include <vector>

namespace polypool::os {

struct Export {
  std::string library;
  void* address;
};

// It finds those that were opened privately, or under another name, too. One may come twice.
std::vector<Export> exports_of_other_libraries(const char* name);

}  // namespace polypool::os
