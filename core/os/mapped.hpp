// What this process has mapped: files, and copies of this library.
#pragma once

#include <optional>
#include <string>

namespace polypool::os {

// False once the file that is mapped there was deleted or replaced. Nothing if the system won't
// say.
std::optional<bool> is_mapped_from(const void* address, const std::string& path);

// The file of the first library that was loaded under this one's name, from any directory.
std::string first_copy_of_library();

}  // namespace polypool::os
