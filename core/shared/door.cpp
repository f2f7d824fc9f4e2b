#include "shared/door.hpp"

#include "base/error.hpp"
#include "os/files.hpp"
#include "os/socket.hpp"
#include "os/system.hpp"

namespace polypool::shared {

Door::Door(Address address) : address_(std::move(address)) {
  // A server whose lock file was deleted still answers at the spare socket.
  if (address_.knock() || !open())
    throw Error(TP_OVERLOADED, address_.title() + " has a server already");
  if (address_.spare_socket.empty()) return;
  try {
    spare_ = os::listen_at(address_.spare_socket);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): any user can take such a name
  }
}

Door::~Door() {
  for (const std::string& path : {address_.plain_socket(), address_.socket()}) {
    if (is_ours(path)) os::remove_file(path);
  }
}

bool Door::is_ours(const std::string& path) const {
  return !socket_identity_.empty() && os::file_identity(path) == socket_identity_;
}

// Whoever holds the lock owns the socket's path, so a socket that is there already is stale.
bool Door::open() {
  if (!lock_ || os::file_identity(address_.lock()) != lock_identity_) {
    lock_ = os::lock_file(address_.lock());
    lock_identity_ = os::file_identity(address_.lock());
  }
  if (!lock_) return false;
  os::remove_file(address_.socket());
  listener_ = os::listen_at(address_.socket());
  socket_identity_ = os::file_identity(address_.socket());
  if (const os::Fd plain_lock = os::lock_file(address_.plain_lock()))
    os::link_file(address_.socket(), address_.plain_socket());
  return true;
}

void Door::repair() {
  if (is_ours(address_.socket())) return;
  address_.make_directory();
  open();
}

}  // namespace polypool::shared
