// What a shared pool's client and its server say to each other.
//
// On the socket, each sends one Greeting, the client's with its channel's memory, its courier and
// its bell. After that the socket only rings, and frames go through the channel.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "channel/layout.hpp"

namespace polypool::shared {

// The one thing that no protocol version may change.
struct Greeting {
  static constexpr uint32_t kMagic = 0x6c6f6f70;

  std::string bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }

  uint32_t magic = kMagic;
  uint32_t version = channel::kProtocolVersion;
};

// The number whose result says that the client's workers are ready.
inline constexpr uint64_t kReadyNumber = 0;
inline constexpr int kNumberBits = 40;
// The scripts that a server remembers for each client.
inline constexpr uint32_t kEntries = 1024;
// Beside the event types of an inbox: a task waits for room.
inline constexpr uint8_t kEventWaiting = 0x81;

// ---- To the server. `number` is a task's. A `request` other than 0 gets a Reply. ----

struct Hello {  // with an Introduction, or with nothing from a visitor who submits no tasks
  static constexpr uint8_t kType = 1;
};

struct Define {  // with a Definition
  static constexpr uint8_t kType = 2;
  uint32_t entry;
};

struct Terms {  // of the next Submit, with Limits and then the key
  static constexpr uint8_t kType = 3;
  struct Limits {
    int64_t timeout, queue_timeout, grace;
  };
  int32_t priority;
  int32_t retries;
  uint8_t has_key;
};

struct Attach {  // a shared value, to the next Submit
  static constexpr uint8_t kType = 4;
  uint64_t segment;
};

struct Submit {  // with the argument. Reply: the pool's verdict
  static constexpr uint8_t kType = 5;
  uint64_t number;
  uint64_t request;
  uint16_t entry;
  uint16_t items;  // unless 0, the argument is a list
  uint8_t format;
  uint8_t caller_can_run;
};

struct Cancel {  // Reply: TP_OK if that ended the task
  static constexpr uint8_t kType = 6;
  uint64_t number;
  uint64_t request;
  uint8_t even_if_running;
};

struct HasStarted {  // Reply: TP_OK if the task has
  static constexpr uint8_t kType = 7;
  uint64_t number;
  uint64_t request;
};

struct Consumed {  // stream items
  static constexpr uint8_t kType = 8;
  uint64_t number;
  uint8_t count;
};

struct Stats {  // Reply: JSON
  static constexpr uint8_t kType = 9;
  uint64_t request;
  uint8_t interval;
};

struct Stop {
  static constexpr uint8_t kType = 10;
};

struct Ping {
  static constexpr uint8_t kType = 11;
  uint64_t request;
};

struct Await {  // room or a reload. Answered with a result under this number
  static constexpr uint8_t kType = 12;
  uint64_t number;
  uint8_t reloads;
};

struct Context {  // with that of the next Submit
  static constexpr uint8_t kType = 16;
};

struct Listen {  // its events come under kReadyNumber
  static constexpr uint8_t kType = 17;
  uint32_t topics;
};

// ---- To the client ----

struct Welcome {  // with ServerFacts, or an error record
  static constexpr uint8_t kType = 13;
  uint8_t status;
};

struct News {  // an event, with its payload
  static constexpr uint8_t kType = 14;
  uint64_t number;
  uint16_t position;  // within a batch
  uint16_t count;
  uint8_t type;
  uint8_t status;
  uint8_t format;
};

struct Reply {  // with JSON or an error record
  static constexpr uint8_t kType = 15;
  uint64_t request;
  uint8_t status;
};

// ---- Payloads, as MessagePack ----

// For each language: its interpreter, and that one's flags.
using Interpreters = std::map<std::string, std::pair<std::string, std::vector<std::string>>>;
// Options, environment, working directory and its identity, umask, interpreters.
using Introduction = std::tuple<std::string, std::map<std::string, std::string>, std::string,
                                std::string, int, Interpreters>;
// Path, task options, origin.
using Definition = std::tuple<std::string, std::string, std::string>;
// The server's options, and its usable CPUs.
using ServerFacts = std::tuple<std::string, int>;

}  // namespace polypool::shared
