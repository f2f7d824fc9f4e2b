#include "os/relay.hpp"

#include <unistd.h>

#include "os/socket.hpp"

namespace polypool::os {

int64_t relay_to_socket(int fd) { return Fd::copy_of(fd).release(); }

std::string relay_to_pipe(int /*fd*/) { return ""; }

bool clear_relayed(int fd) { return silence(fd); }

void close_relayed(int fd) { close(fd); }

}  // namespace polypool::os
