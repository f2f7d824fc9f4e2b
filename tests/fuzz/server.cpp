// A server's side of a connection, whose client is the fuzzer. A client leaves no task behind.
#include <array>

#include "input.hpp"
#include "shared/guest.hpp"
#include "value/msgpack.hpp"

using namespace polypool;
using namespace polypool::shared;
using channel::Channel;

namespace {

struct Server {
  explicit Server(bool closed) {
    inbox.serves_clients = true;
    if (closed) pool.close(0ns);
  }

  Inbox inbox;
  local::LocalPool pool{Profile(R"({"max_workers":1,"max_work":3,"discard_policy":"wait"})", {}),
                        "fuzz"};
  House house{pool, inbox, "", [this] { return pool.statistics(); }};
  std::vector<Event> batch;
};

// On this PATH no interpreter is found, so the only program that can run is the probe.
const std::string& usual_hello() {
  static const std::string hello = pack_value(
      Hello{R"({"grace_ms":0,"runtimes":{"probe":{"extensions":["probe"],"command":")" PROBE_RUNNER
            R"("}}})",
            {{"PATH", "/nonexistent"}},
            "/",
            {}});
  return hello;
}

void play(fuzz::Input& input, Channel& client, bool may_scribble) {
  const uint8_t move = input.take() % 4;
  if (move == 0 && may_scribble) return input.scribble(client.shared());
  channel::Header header = input.header();
  std::string payload(input.bytes(input.take()));
  if (header.type == kDefine) {
    // Only the probe's echo may run, so the option "name" is left out, however it is spelled.
    if (payload.find('\\') != payload.npos || payload.find("name") != payload.npos) return;
    if (move != 1) payload.insert(0, PROBE_SCRIPT), header.first = sizeof PROBE_SCRIPT - 1;
  }
  if (header.type != kStop) client.write(header, payload);
}

void converse(Server& server, fuzz::Input& input, std::string_view hello, bool may_scribble) {
  os::Bell line;
  Guest guest(server.house, 1, std::move(line.far));
  Channel client(Channel::Side::Near, Channel::create_memory(), std::move(line.near));
  client.write({.type = kHello}, hello);
  os::send_parcel(client.socket(), Greeting().bytes(),
                  std::array{client.memory_fd(), client.socket()});
  guest.read_socket();
  while (guest.serve() || !input.empty()) {
    server.pool.poll(server.inbox, false, server.batch);
    for (Event& event : server.batch) guest.forward(std::move(event));
    if (!input.empty()) play(input, client, may_scribble);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // A hello names programs to run, so the fuzzer's own go to a closed pool, which starts none.
  static Server open(false), closed(true);
  fuzz::Input input(data, size);
  const uint8_t mode = input.take() % 4;
  Server& server = mode < 2 ? open : closed;
  try {
    converse(server, input, mode < 3 ? usual_hello() : input.bytes(input.take()), mode >= 2);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the server drops that client
  }
  server.pool.drain(server.inbox, 0, server.batch);
  fuzz::require(!server.pool.wait_for_event(server.inbox, 0ns) && server.inbox.jobs.empty(),
                "a client's tasks end when it goes");
  return 0;
}
