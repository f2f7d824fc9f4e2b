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
template <typename Frame>
std::optional<Outcome> await_frame(const Address& address, Wire& wire, Nanos patience = kPatience) {
  const Nanos deadline = after(os::now(), patience);
  for (bool open = true;; open = os::silence(wire.socket())) {
    wire.listen(channel::kFrames | wire.wants());
    wire.push();
    wire.poll();
    if (const channel::Header* header = wire.peek()) {
      if (header->type != Frame::kType) throw gone(address, "does not keep to the protocol");
      Outcome outcome{header->as<Frame>().status, 0, wire.take_payload()};
      wire.consume();
      return outcome;
    }
    if (!open) return std::nullopt;
    if (!os::wait_readable(wire.socket(), deadline)) throw gone(address, "does not answer");
  }
}

// False if the server hangs up first.
bool greet(const Address& address, int socket, const std::array<os::Fd, 3>& for_server) {
  const Greeting ours;
  const std::array fds{for_server[0].get(), for_server[1].get(), for_server[2].get()};
  if (!os::send_parcel(socket, ours.bytes(), fds)) return false;
  if (!os::wait_readable(socket, os::now() + kPatience)) throw gone(address, "does not answer");
  const auto parcel = os::receive_parcel(socket, sizeof ours);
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
os::Fd dial(const Address& address, const std::array<os::Fd, 3>& for_server) {
  os::Fd socket = address.knock();
  if (socket && greet(address, socket.get(), for_server)) return socket;
  return {};
}

// Any number of clients may do this at once: the server that gets the lock stays.
void start_server(const Address& address, const std::string& sizing_json) {
  address.make_directory();
  const os::Fd log = os::open_log(address.log());
  const std::string program =
      os::text_of(os::library_directory().parent_path() / "bin" / "polypool") + os::kProgramSuffix;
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

std::unique_ptr<Wire> visit(const Address& address, const os::Bell& bell) {
  Line line("", bell.far_end.get(), std::make_shared<Heap>(nullptr), nullptr);
  os::Fd socket = dial(address, line.for_server);
  if (!socket) throw gone(address, "is not running");
  line.wire->connect(std::move(socket));
  if (!await_welcome(address, *line.wire)) throw gone(address, "is not running");
  return std::move(line.wire);
}

}  // namespace

Line::Line(const std::string& introduction, int bell, std::shared_ptr<Heap> heap,
           std::shared_ptr<Alarm> alarm) {
  auto [near_courier, far_courier] = os::create_courier();
  os::Fd memory = Channel::create_memory();
  for_server = {os::Fd::copy_of(memory.get()), std::move(far_courier), os::Fd::copy_of(bell)};
  wire = std::make_unique<Wire>(Channel::Side::Near,
                                channel::Ends{std::move(memory), {}, std::move(near_courier)}, -1,
                                std::move(heap), std::move(alarm));
  wire->send(Hello(), introduction);
}

os::Fd dial_or_start(const Address& address, const std::array<os::Fd, 3>& for_server,
                     const std::string& sizing_json) {
  const Nanos deadline = os::now() + kPatience;
  for (Nanos start_at{}; os::now() < deadline; std::this_thread::sleep_for(2ms)) {
    if (os::Fd socket = dial(address, for_server)) return socket;
    if (os::now() < start_at) continue;
    start_server(address, sizing_json);
    start_at = os::now() + kRestartAfter;
  }
  throw gone(address, "did not start; see " + address.log());
}

options::Sizing read_welcome(const Outcome& welcome) {
  if (welcome.status != TP_OK) rethrow(welcome);
  const auto [options, cpus] = unpack_value(welcome.data.bytes())->as<ServerFacts>();
  return options::read_pool_options(options, cpus).sizing;
}

std::optional<options::Sizing> await_welcome(const Address& address, Wire& wire) {
  const auto welcome = await_frame<Welcome>(address, wire);
  if (!welcome) return std::nullopt;
  return read_welcome(*welcome);
}

std::string ask_for_statistics(const Address& address) {
  const os::Bell bell;
  const auto wire = visit(address, bell);
  wire->send(Stats{1, false});
  const auto reply = await_frame<Reply>(address, *wire);
  if (!reply) throw gone(address, "is not running");
  if (reply->status != TP_OK) rethrow(*reply);
  return std::string(reply->data.bytes());
}

void ask_to_reload(const Address& address) {
  const os::Bell bell;
  const auto wire = visit(address, bell);
  wire->send(Await{1, true});
  const auto news = await_frame<News>(address, *wire, kNever);
  if (!news) throw gone(address, "has gone away");
  if (news->status != TP_OK) rethrow(*news);
}

void ask_to_stop(const Address& address) {
  const os::Bell bell;
  const auto wire = visit(address, bell);
  wire->send(Stop());
  wire->push();
  if (!os::wait_hang_up(wire->socket(), kPatience)) throw gone(address, "does not stop");
}

}  // namespace polypool::shared
