// Ctrl-C and SIGTERM. The first asks the command to stop, the second to hurry, and the third ends
// it.
#pragma once

namespace polypool::cli::interrupts {

// Until this, they end the command at once.
void catch_them();

int count();
// Of the first, such as "SIGINT".
const char* name();

// Says on stderr that the command is waiting for running tasks.
void announce();

// Dies of the signal, if there was one. Only then does a shell stop the loop that ran the command.
void pass_on();

}  // namespace polypool::cli::interrupts
