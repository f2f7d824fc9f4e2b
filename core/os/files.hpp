// The files of a shared pool.
#pragma once

#include <sys/types.h>

#include <string>

#include "os/fd.hpp"

namespace polypool::os {

uid_t own_user();

// Makes the directory if it is missing. Throws unless it is this user's, and closed to all others.
void require_private_directory(const std::string& path);

// Empty if another process holds the lock. It is released when the descriptor closes.
Fd lock_file(const std::string& path);

Fd open_log(const std::string& path);

}  // namespace polypool::os
