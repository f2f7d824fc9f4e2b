#include "shared/dial.hpp"

#include <array>
#include <cstring>

#include "os/files.hpp"
#include "os/process.hpp"
#include "os/socket.hpp"
#include "shared/protocol.hpp"
#include "value/msgpack.hpp"

namespace polypool::shared {
namespace {

using channel::Channel;

constexpr Nanos kRestartAfter = 500ms;

Error gone(const Address& address, const std::string& why) {
  return {TP_DISCONNECTED, address.title() + ' ' + why};
}

// Nothing if the server hangs up first.
std::optional<Outcome> await_frame(const Address& address, Wire& wire, Frame type) {
  const Nanos deadline = os::now() + kPatience;
  for (bool open = true;; open = os::silence(wire.socket())) {
    wire.listen(channel::kFrames | wire.wants());
    wire.push();
    wire.poll();
    if (const channel::Header* header = wire.peek()) {
      if (header->type != type) throw gone(address, "does not keep to the protocol");
      Outcome outcome{header->status, header->format, std::string(wire.payload())};
      wire.consume();
      if (outcome.status != TP_OK) rethrow(outcome);
      return outcome;
    }
    if (!open) return std::nullopt;
    if (!os::wait_readable(wire.socket(), deadline)) throw gone(address, "does not answer");
  }
}

// False if the server hangs up first.
bool greet(const Address& address, Wire& wire, int bell) {
  const Greeting ours;
  if (!os::send_parcel(wire.socket(), ours.bytes(), std::array{wire.memory_fd(), bell}))
    return false;
  if (!os::wait_readable(wire.socket(), os::now() + kPatience))
    throw gone(address, "does not answer");
  const auto parcel = os::receive_parcel(wire.socket(), sizeof ours);
  if (!parcel || parcel->bytes.empty()) return false;
  Greeting theirs{0, 0};
  std::memcpy(&theirs, parcel->bytes.data(), parcel->bytes.size());
  if (theirs.magic != ours.magic) throw gone(address, "is served by something other than polypool");
  if (theirs.version != ours.version) {
    throw gone(address, "speaks protocol " + std::to_string(theirs.version) + " and this client " +
                            std::to_string(ours.version) +
                            "; stop that server, or use another name");
  }
  return true;
}

// Nothing if no server is there, or if it was just leaving.
std::optional<Line> dial(const Address& address, const std::string& hello, int bell) {
  os::Fd socket = os::connect_to(address.socket());
  if (!socket) return std::nullopt;
  if (os::peer_of(socket.get()).uid != os::own_user())
    throw gone(address, "is served by another user");
  auto wire =
      std::make_unique<Wire>(Channel::Side::Near, Channel::create_memory(), std::move(socket));
  wire->send({.type = kHello}, hello);
  if (!greet(address, *wire, bell)) return std::nullopt;
  const auto welcome = await_frame(address, *wire, kWelcome);
  if (!welcome) return std::nullopt;
  const auto [options, cpus] = unpack_value(welcome->data)->as<Welcome>();
  return Line{std::move(wire), options::read_pool_options(options, cpus).sizing};
}

// Any number of clients may do this at once: the server that gets the lock stays.
void start_server(const Address& address, const std::string& sizing_json) {
  const os::Fd log = os::open_log(address.log());
  const std::string program = os::library_directory().parent_path() / "bin" / "polypool";
  const os::Command command{
      {program, "serve", "--detach", "--shared", address.name, "--options", sizing_json},
      os::environment(),
      "/"};
  try {
    os::Process launcher(command, {-1, log.get(), log.get()});
    if (launcher.exit_fd() >= 0) os::wait_readable(launcher.exit_fd(), os::now() + kPatience);
    if (launcher.reap().code > 0) throw Error(TP_DISCONNECTED, os::read_tail(log.get(), 512));
  } catch (const Error& error) {
    throw gone(address, std::string("could not be started: ") + error.what());
  }
}

Line visit(const Address& address, const os::Bell& bell) {
  auto line = dial(address, "", bell.far.get());
  if (!line) throw gone(address, "is not running");
  return std::move(*line);
}

}  // namespace

Line dial_or_start(const Address& address, const std::string& hello, const std::string& sizing_json,
                   int bell) {
  const Nanos deadline = os::now() + kPatience;
  for (Nanos start_at{}; os::now() < deadline; std::this_thread::sleep_for(2ms)) {
    if (auto line = dial(address, hello, bell)) return std::move(*line);
    if (os::now() < start_at) continue;
    start_server(address, sizing_json);
    start_at = os::now() + kRestartAfter;
  }
  throw gone(address, "did not start; see " + address.log());
}

std::string ask_for_statistics(const Address& address) {
  const os::Bell bell;
  const Line line = visit(address, bell);
  line.wire->send({.type = kStats, .second = 1});
  auto reply = await_frame(address, *line.wire, kReply);
  if (!reply) throw gone(address, "is not running");
  return std::move(reply->data);
}

void ask_to_stop(const Address& address) {
  const os::Bell bell;
  const Line line = visit(address, bell);
  line.wire->send({.type = kStop});
  line.wire->push();
  if (!os::wait_hang_up(line.wire->socket(), kPatience)) throw gone(address, "does not stop");
}

}  // namespace polypool::shared
