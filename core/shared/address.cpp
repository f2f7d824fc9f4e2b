#include "shared/address.hpp"

#include "base/error.hpp"
#include "os/files.hpp"
#include "os/socket.hpp"
#include "os/system.hpp"
#include "value/json.hpp"

namespace polypool::shared {

Address::Address(std::string given) : name(std::move(given)) {
  constexpr const char* kAllowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";
  if (name.empty() || name.size() > 48 || name.find_first_not_of(kAllowed) != std::string::npos ||
      name[0] == '.' || name[0] == '-') {
    throw Error(
        TP_INVALID,
        "a shared pool's name must be 1 to 48 ASCII letters, digits, '_', '.' and '-', and start "
        "with neither of the last two, not \"" +
            valid_utf8(name.substr(0, 64)) + '"');
  }
  directory = os::meeting_directory();
  make_directory();
  spare_socket = os::fileless_socket(name + version());
}

void Address::make_directory() const { os::require_private_directory(directory); }

os::Fd Address::knock() const {
  if (os::Fd connection = os::connect_to(socket())) {
    if (os::peer_of(connection.get()).is_own_user) return connection;
    throw Error(TP_DISCONNECTED, title() + " is served by another user");
  }
  if (spare_socket.empty()) return {};
  os::Fd connection = os::connect_to(spare_socket);
  if (connection && os::peer_of(connection.get()).is_own_user) return connection;
  return {};
}

}  // namespace polypool::shared
