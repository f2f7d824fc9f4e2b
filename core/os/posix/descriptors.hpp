#pragma once

#include <array>

#include "os/fd.hpp"

namespace polypool::os {

// Takes both, or closes both.
std::pair<Fd, Fd> own_both(std::array<int, 2> ends, const char* what);

// False for a closed descriptor and for a plug.
bool is_usable(int fd);

// Until `fd` is readable, or `socket` hangs up.
void wait_readable_or_hang_up(int fd, int socket);

}  // namespace polypool::os
