// A client's way to a server: finding it, starting it, and the handshake.
#pragma once

#include <array>
#include <memory>

#include "options/options.hpp"
#include "shared/address.hpp"
#include "shared/wire.hpp"
#include "value/outcome.hpp"

namespace polypool::shared {

// A server that takes longer than this to answer counts as gone.
inline constexpr Nanos kPatience = 10s;

// A channel that has no server yet. Frames can be sent before it has one.
struct Line {
  // `bell` is rung for a waiting thread.
  Line(const std::string& introduction, int bell, std::shared_ptr<Heap> heap,
       std::shared_ptr<Alarm> alarm);

  std::unique_ptr<Wire> wire;
  std::array<os::Fd, 3> for_server;
};

// Gives a line's descriptors to a server, and returns its socket. If there is none, it starts one
// with `sizing_json`. It may take as long as kPatience.
os::Fd dial_or_start(const Address& address, const std::array<os::Fd, 3>& for_server,
                     const std::string& sizing_json);

// The server's settings, from its Welcome.
options::Sizing read_welcome(const Outcome& welcome);
// Nothing if the server hangs up first.
std::optional<options::Sizing> await_welcome(const Address& address, Wire& wire);

// For a visitor, who starts no server and submits no task.
std::string ask_for_statistics(const Address& address);
void ask_to_reload(const Address& address);
void ask_to_stop(const Address& address);

}  // namespace polypool::shared
