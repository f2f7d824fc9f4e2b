// What every Unix can do, but each in its own words: see linux/ and darwin/. Those also have the
// facts of os/system.hpp that POSIX does not tell.
#pragma once

#include <sys/stat.h>

#include <vector>

#include "os/system.hpp"

namespace polypool::os::dialect {

struct Program {
  char* const* argv;
  char* const* environment;
  const char* directory;  // or null
  std::vector<int> fds;   // the child's i is a copy of fds[i], and it has no others
};
// The child leads a new group, and has every signal unblocked and at its default. Returns 0, or the
// error's number.
int spawn(const Program& program, Pid& pid);

struct Credentials {
  Pid pid;
  uid_t user;
};
// False if the system does not tell.
bool read_peer(int socket, Credentials& peer);

// Even if nobody has reaped it yet.
bool has_ended(Pid pid);

char** variables();
std::vector<std::string> loaded_libraries();
timespec change_time(const struct stat& info);
void name_this_thread(const char* name);
void keep_from_forks(void* memory, size_t size);

}  // namespace polypool::os::dialect
