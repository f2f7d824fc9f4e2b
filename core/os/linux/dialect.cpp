#include "os/posix/dialect.hpp"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "os/memory.hpp"

namespace polypool::os {

bool dialect::read_peer(int socket, Credentials& peer) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) return false;
  peer = {credentials.pid, credentials.uid};
  return true;
}

char** dialect::variables() { return environ; }

std::vector<std::string> dialect::loaded_libraries() {
  std::vector<std::string> paths;
  const auto note = [](dl_phdr_info* library, size_t, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(note, &paths);
  return paths;
}

timespec dialect::change_time(const struct stat& info) { return info.st_ctim; }

void dialect::name_this_thread(const char* name) { pthread_setname_np(pthread_self(), name); }

void dialect::keep_from_forks(void* memory, size_t size) { madvise(memory, size, MADV_DONTFORK); }

void release_pages(int fd, size_t offset, size_t size) {
  fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(size));
}

}  // namespace polypool::os
