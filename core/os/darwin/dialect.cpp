#include "os/posix/dialect.hpp"

#include <crt_externs.h>
#include <fcntl.h>
#include <mach-o/dyld.h>
#include <mach/vm_inherit.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>

#include "os/memory.hpp"

namespace polypool::os {

bool dialect::read_peer(int socket, Credentials& peer) {
  gid_t group = 0;
  socklen_t size = sizeof peer.pid;
  // The number is not told once the peer has hung up.
  if (getsockopt(socket, SOL_LOCAL, LOCAL_PEERPID, &peer.pid, &size) != 0) peer.pid = 0;
  return getpeereid(socket, &peer.user, &group) == 0;
}

// Unlike kill, this does not find a zombie.
bool dialect::has_ended(Pid pid) { return getpgid(pid) < 0 && errno == ESRCH; }

char** dialect::variables() { return *_NSGetEnviron(); }

std::vector<std::string> dialect::loaded_libraries() {
  std::vector<std::string> paths;
  for (uint32_t index = 0; const char* path = _dyld_get_image_name(index); ++index)
    paths.emplace_back(path);
  return paths;
}

timespec dialect::change_time(const struct stat& info) { return info.st_ctimespec; }

void dialect::name_this_thread(const char* name) { pthread_setname_np(name); }

void dialect::keep_from_forks(void* memory, size_t size) {
  minherit(memory, size, VM_INHERIT_NONE);
}

void release_pages(int fd, size_t offset, size_t size) {
  fpunchhole_t hole{};
  hole.fp_offset = static_cast<off_t>(offset);
  hole.fp_length = static_cast<off_t>(size);
  fcntl(fd, F_PUNCHHOLE, &hole);
}

}  // namespace polypool::os
