// The sockets that a server listens on.
#pragma once

#include "os/fd.hpp"
#include "shared/address.hpp"

namespace polypool::shared {

class Door {
 public:
  // Throws TP_OVERLOADED if the pool has a server already.
  explicit Door(Address address);
  Door(const Door&) = delete;
  ~Door();

  int listener() const { return listener_.get(); }
  // Clients come here when the socket's file was deleted. It is -1 if the name was taken.
  int spare_listener() const { return spare_.get(); }
  // Makes the files again, if they are gone and no other server has made its own.
  void repair();

 private:
  bool open();
  bool is_ours(const std::string& path) const;

  const Address address_;
  os::Fd lock_;
  std::string lock_identity_;
  os::Fd listener_;
  std::string socket_identity_;
  os::Fd spare_;
};

}  // namespace polypool::shared
