// Ctrl-C, and the system's other request to stop: SIGTERM, or on Windows Ctrl-Break.
#pragma once

#include <cstdint>

namespace polypool::os::front {

enum class Interrupt : uint8_t { kCtrlC, kOther };

// As the system's users know it.
const char* name_of(Interrupt interrupt);

// From now on each calls the handler, unless the process was started to ignore it. Calls do not
// overlap, and may do only what a signal handler may. After the first, a closed pipe no longer ends
// the process: Ctrl-C also ends the reader of its stdout. Throws std::system_error.
void catch_interrupts(void (*handler)(Interrupt));

// In place of that: a descriptor of the C ABI, which the first one makes readable.
int32_t interrupt_descriptor();

// Ends the process as that one would have.
void die_of(Interrupt interrupt);

}  // namespace polypool::os::front
