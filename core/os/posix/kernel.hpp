// What Linux does better than POSIX asks. linux/extras uses those calls, and plain/ does
// without. A call that fails returns -1 and sets errno, as the system's own do.
#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <span>

#include "base/time.hpp"
#include "os/system.hpp"

namespace polypool::os::kernel {

// ---- Sandboxes refuse these even on Linux, so each caller has another way ----

// A descriptor that is readable once the process has ended.
int open_process(Pid pid);
int signal_process(int process, int signal);
int reap_process(int process, siginfo_t& info);

int create_memory(const char* name);
int seal(int memory, bool against_writes);
bool is_sealed(int memory);

// ---- Descriptors, which are closed on exec. Sockets never block ----

int open_socket();
int open_socket_pair(std::array<int, 2>& ends);
int accept_socket(int listener);
int open_pipe(std::array<int, 2>& ends);
// One that can be neither read nor written.
int open_plug();

// For recvmsg, if it can close on exec what it receives.
extern const int kCloseOnExecFlag;
// Whether MSG_PEEK gives copies of a message's descriptors.
extern const bool kPeeksAtDescriptors;
// Whether a socket's name may start with a zero byte, and then needs no file.
extern const bool kHasAbstractSockets;

// As poll, but it may return 0 early. kNever is no limit.
int poll_for(std::span<pollfd> entries, Nanos time);

// ---- The rest ----

// Asks for SIGKILL to a group once the socket's other end closes. False if there is no such thing.
bool kill_on_close(int socket, Pid group);

// Whether drop_private_pages makes a private mapping show its file again.
extern const bool kDropsPrivatePages;
void drop_private_pages(void* memory, size_t size);
void prefer_huge_pages(void* memory, size_t size);

bool may_have_unwritten(FILE* stream);

}  // namespace polypool::os::kernel
