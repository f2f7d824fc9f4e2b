// What POSIX leaves to each system's loader.
#pragma once

namespace polypool::os::front {

extern const int kLoadFlags;

// Of what dlsym has found under this name.
bool is_own_function(void* library, const char* name, const void* address);

}  // namespace polypool::os::front
