// Objects that only this process's user can open.
#pragma once

#include "os/windows/win32.hpp"

namespace polypool::os {

// A directory passes it on to what is made in it.
SECURITY_ATTRIBUTES* for_this_user_only();

bool is_elevated();

// Of a file or a pipe.
bool is_owned_by_this_user(HANDLE object);

}  // namespace polypool::os
