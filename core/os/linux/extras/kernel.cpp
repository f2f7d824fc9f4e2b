#include "os/posix/kernel.hpp"

#include <fcntl.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace polypool::os::kernel {
namespace {

// The same on every processor. The headers of glibc 2.28 lack them.
constexpr long kPidfdSendSignal = 424;
constexpr long kPidfdOpen = 434;
constexpr int kByPidfd = 3;

constexpr int kSocketFlags = SOCK_CLOEXEC | SOCK_NONBLOCK;

}  // namespace

const int kCloseOnExecFlag = MSG_CMSG_CLOEXEC;
const bool kPeeksAtDescriptors = true;
const bool kHasAbstractSockets = true;
const bool kDropsPrivatePages = true;

int open_process(Pid pid) { return static_cast<int>(syscall(kPidfdOpen, pid, 0)); }

int signal_process(int process, int signal) {
  return static_cast<int>(syscall(kPidfdSendSignal, process, signal, nullptr, 0));
}

int reap_process(int process, siginfo_t& info) {
  return static_cast<int>(syscall(SYS_waitid, kByPidfd, process, &info, WEXITED, nullptr));
}

int create_memory(const char* name) { return memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING); }

int seal(int memory, bool against_writes) {
  const int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL | (against_writes ? F_SEAL_WRITE : 0);
  return fcntl(memory, F_ADD_SEALS, seals);
}

bool is_sealed(int memory) {
  const int seals = fcntl(memory, F_GET_SEALS);
  return seals >= 0 && (seals & F_SEAL_SHRINK);
}

int open_socket() { return socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0); }

int open_socket_pair(std::array<int, 2>& ends) {
  return socketpair(AF_UNIX, SOCK_STREAM | kSocketFlags, 0, ends.data());
}

int accept_socket(int listener) { return accept4(listener, nullptr, nullptr, kSocketFlags); }

int open_pipe(std::array<int, 2>& ends) { return pipe2(ends.data(), O_CLOEXEC); }

int open_plug() { return open("/", O_PATH | O_CLOEXEC); }

int poll_for(std::span<pollfd> entries, Nanos time) {
  const timespec limit{time / 1s, (time % 1s).count()};
  return ppoll(entries.data(), entries.size(), time == kNever ? nullptr : &limit, nullptr);
}

// SIGKILL stands in for the signal that says "ready to read".
bool kill_on_close(int socket, Pid group) {
  return fcntl(socket, F_SETOWN, -group) == 0 && fcntl(socket, F_SETSIG, SIGKILL) == 0 &&
         fcntl(socket, F_SETFL, O_ASYNC) == 0;
}

void drop_private_pages(void* memory, size_t size) { madvise(memory, size, MADV_DONTNEED); }

void prefer_huge_pages(void* memory, size_t size) { madvise(memory, size, MADV_HUGEPAGE); }

bool may_have_unwritten(FILE* stream) { return __fpending(stream) > 0; }

}  // namespace polypool::os::kernel
