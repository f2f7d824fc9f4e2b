// Unix stream sockets, or named pipes on Windows. Nothing here raises SIGPIPE.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "os/fd.hpp"
#include "os/system.hpp"

namespace polypool::os {

// Ringing one end makes the other readable. It is a socket because Node cannot watch an eventfd.
struct Bell {
  Bell();
  Fd near_end;
  Fd far_end;
};

void ring(int socket);
// Reads the rings away. False if the other end has hung up.
bool silence(int socket);
// Both ends see it, even while a forked child holds a copy of the descriptor.
void hang_up(int socket);

Fd listen_at(const std::string& path);
// Empty if nobody listens there.
Fd connect_to(const std::string& path);
// Empty if no connection waits.
Fd accept_from(int listener);

struct Peer {
  Pid pid;
  bool is_own_user;
};
Peer peer_of(int socket);

struct Parcel {
  std::string bytes;
  std::vector<Fd> fds;
};
bool send_parcel(int socket, std::string_view bytes, std::span<const int> fds = {});
// Does not block. At most `size` bytes and five descriptors; no bytes if the other end has hung
// up.
std::optional<Parcel> receive_parcel(int socket, size_t size);

// The two ends of a socket that carries descriptors, each under a number. Nothing here blocks.
std::pair<Fd, Fd> create_courier();
// False if there is no room now.
bool send_descriptor(int courier, uint64_t number, int fd);
// Nothing if none waits. If this process can take no more, it throws and the descriptor waits on.
std::optional<std::pair<uint64_t, Fd>> receive_descriptor(int courier);

}  // namespace polypool::os
