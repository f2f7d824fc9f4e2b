// What a shared pool's client and its server say to each other.
//
// On the socket, each sends one Greeting, the client's with its channel's memory and its bell.
// After that the socket only rings, and frames go through the channel.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "channel/layout.hpp"

namespace polypool::shared {

// The one thing that no protocol version may change.
struct Greeting {
  static constexpr uint32_t kMagic = 0x6c6f6f70;

  std::string bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }

  uint32_t magic = kMagic;
  uint32_t version = channel::kProtocolVersion;
};

// In each frame, `first` is a task's number. A frame whose `second` is not 0 is a request, and
// gets a kReply with the same `second`.
enum Frame : uint8_t {
  // To the server.
  kHello = 1,  // payload: a Hello, or nothing from a visitor who submits no tasks
  kDefine,     // entry; first: the path's length; payload: the path, then the task options
  kSubmit,     // entry, format, flags; payload: the argument. Reply: the pool's verdict
  kCancel,     // flags. Reply: TP_OK if that ended the task
  kStarted,    // Reply: TP_OK if the task has
  kConsumed,   // seat: a count of stream items
  kStats,      // Reply: JSON
  kStop,

  // To the client.
  kWelcome,  // status; payload: a Welcome, or an error record
  kEvent,    // flags: the event's type; status, format, payload
  kReply,    // status, payload
};

enum Flag : uint8_t {
  kCallerCanRun = 1,   // kSubmit
  kEvenIfRunning = 2,  // kCancel
};

// Beside the event types of an inbox: a task waits for room.
inline constexpr uint8_t kEventWaiting = 0x81;
// The number whose result says that the client's workers are ready.
inline constexpr uint64_t kReadyNumber = 0;
inline constexpr int kNumberBits = 40;
// The scripts that a server remembers for each client.
inline constexpr uint32_t kEntries = 1024;

using Names = std::map<std::string, std::string>;
// Options, environment, working directory, interpreters.
using Hello = std::tuple<std::string, Names, std::string, Names>;
// The server's options, and its usable CPUs.
using Welcome = std::tuple<std::string, int>;

}  // namespace polypool::shared
