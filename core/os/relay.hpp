// A descriptor, in a form that an event loop can wait for. Where it is one already, these do
// little.
//
// A relay never reads its descriptor, as that would steal a wake-up from a thread that waits for it
// too. It passes on one sign, and the next only after clear_relayed.
#pragma once

#include <cstdint>
#include <string>

namespace polypool::os {

// A socket, which the caller closes.
int64_t relay_to_socket(int fd);
// The name of a pipe that takes one client. Empty if the descriptor needs none.
std::string relay_to_pipe(int fd);

// As silence.
bool clear_relayed(int fd);
// Ends its relay, if it has one.
void close_relayed(int fd);

}  // namespace polypool::os
