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
  House house{pool, inbox, "", nullptr,
              [this](const local::Client* reader) { return pool.statistics_for(reader); }};
  std::vector<Event> batch;
};

// On this PATH no interpreter is found, so the only program that can run is the probe.
const std::string& usual_hello() {
  static const std::string hello = pack_value(Introduction{
      R"({"grace_ms":0,"runtimes":{"probe":{"extensions":["probe"],"command":")" PROBE_RUNNER
      R"("}}})",
      {{"PATH", "/nonexistent"}},
      "/",
      "",
      022,
      {}});
  return hello;
}

void play(fuzz::Input& input, Channel& client, bool may_scribble) {
  const uint8_t move = input.take() % 4;
  if (move == 0 && may_scribble) return input.scribble(client.shared());
  channel::Header header = input.header();
  std::string payload(input.bytes(input.take()));
  if (header.type == Define::kType) {
    // Only the probe's echo may run, so the option "name" is left out, however it is spelled.
    if (payload.find('\\') != payload.npos || payload.find("name") != payload.npos) return;
    if (move != 1) payload = pack_value(Definition{PROBE_SCRIPT, payload, ""});
  }
  if (header.type != Stop::kType) client.write(header, payload);
}

void converse(Server& server, fuzz::Input& input, std::string_view hello, bool may_scribble) {
  os::Bell line;
  Guest guest(server.house, 1, std::move(line.far_end));
  auto [near_courier, far_courier] = os::create_courier();
  const os::Fd memory = Channel::create_memory();
  Channel client(Channel::Side::Near,
                 {os::Fd::copy_of(memory.get()), std::move(line.near_end), std::move(near_courier)},
                 -1, nullptr);
  client.write({.type = Hello::kType}, hello);
  os::send_parcel(client.socket(), Greeting().bytes(),
                  std::array{memory.get(), far_courier.get(), client.socket()});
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
  fuzz::require(!server.pool.wait_for_event(server.inbox, 0ns) && !server.inbox.has_work(),
                "a client's tasks end when it goes");
  return 0;
}
