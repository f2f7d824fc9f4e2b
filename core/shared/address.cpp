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
  // Not TMPDIR: processes that differ in it must still find each other.
  const std::string base = os::environment()["XDG_RUNTIME_DIR"];
  const std::string user = std::to_string(os::own_user());
  const bool has_base = base.starts_with('/');
  directory = has_base ? base + "/polypool" : "/tmp/polypool-" + user;
  make_directory();
  // Containers may have such names in common, and yet each have its own files at this path.
  const std::string place = user + directory + os::file_identity(has_base ? base : "/tmp");
  spare_socket = '\0' + ("polypool/" + std::to_string(std::hash<std::string>()(place))) + '/' +
                 name + version();
}

void Address::make_directory() const { os::require_private_directory(directory); }

os::Fd Address::knock() const {
  if (os::Fd connection = os::connect_to(socket())) {
    if (os::peer_of(connection.get()).uid == os::own_user()) return connection;
    throw Error(TP_DISCONNECTED, title() + " is served by another user");
  }
  os::Fd connection = os::connect_to(spare_socket);
  if (connection && os::peer_of(connection.get()).uid == os::own_user()) return connection;
  return {};
}

}  // namespace polypool::shared
