// How a process or a thread comes by its Session.
#pragma once

#include "worker/session.hpp"

namespace polypool::worker {

// From the descriptors that this process was started with.
Session& join_as_process();

// A thread's invitation waits under a ticket, and its session lives until the ticket is torn up.
uint64_t issue_ticket(Invitation invitation);
Session& join_as_thread(uint64_t ticket);
// If the thread may still run, a session that it has opened is left to it.
void tear_up(uint64_t ticket, bool thread_has_ended);

}  // namespace polypool::worker
