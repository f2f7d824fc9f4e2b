// A client's way to a server: finding it, starting it, and the handshake.
#pragma once

#include <memory>

#include "options/options.hpp"
#include "shared/address.hpp"
#include "shared/wire.hpp"
#include "value/outcome.hpp"

namespace polypool::shared {

// A server that takes longer than this to answer counts as gone.
inline constexpr Nanos kPatience = 10s;

struct Line {
  std::unique_ptr<Wire> wire;
  options::Sizing sizing;  // the server's
};

// Starts a server with `sizing_json` if there is none. `bell` is rung for a waiting thread.
Line dial_or_start(const Address& address, const std::string& hello, const std::string& sizing_json,
                   int bell);

// For a visitor, who starts no server and submits no task.
std::string ask_for_statistics(const Address& address);
void ask_to_stop(const Address& address);

}  // namespace polypool::shared
