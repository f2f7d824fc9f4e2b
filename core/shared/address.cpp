#include "shared/address.hpp"

#include "base/error.hpp"
#include "os/files.hpp"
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
  const std::string directory = base.starts_with('/')
                                    ? base + "/polypool"
                                    : "/tmp/polypool-" + std::to_string(os::own_user());
  os::require_private_directory(directory);
  stem = directory + '/' + name;
}

}  // namespace polypool::shared
