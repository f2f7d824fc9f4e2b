// What stands behind a tp_queue or a tp_task. Its pool's mutex guards all of it.
#pragma once

#include <condition_variable>
#include <unordered_map>
#include <vector>

#include "channel/channel.hpp"
#include "os/socket.hpp"
#include "pool/profile.hpp"
#include "value/outcome.hpp"

namespace polypool {

struct Inbox;

struct Job : sched::Task {
  std::shared_ptr<const Script> script;
  Inbox* inbox = nullptr;  // null once it has ended, or was detached
  uint64_t tag = 0;
  std::string argument;
  uint64_t position = 0;  // of its frame
  uint16_t seat = 0;
  uint16_t unacknowledged = 0;  // stream items
  uint8_t format = 0;
  bool waits_for_room = false;
};

// Beside the TP_EVENT_ types, and only for a server's inbox: a task no longer waits for room.
inline constexpr uint8_t kEventAdmitted = 0x80;

struct Event {
  uint64_t tag;
  uint8_t type;
  Outcome outcome;
};

// A payload that there is no memory for fails its task, not its sender.
inline Outcome copy_payload(channel::Channel& channel, const channel::Header& header) {
  try {
    return {header.status, header.format, std::string(channel.payload())};
  } catch (const std::exception&) {
    return failure(current_error());
  }
}

struct Inbox {
  std::string language;  // that its consumer can run
  bool serves_clients = false;

  std::unordered_map<uint64_t, Job*> jobs;
  std::vector<Event> events;
  int64_t waiting_for_room = 0;

  std::condition_variable changed;
  int sleepers = 0;  // on `changed`

  bool has_descriptor = false;
  std::unique_ptr<os::Bell> own_bell;  // if the pool's was taken
  bool on_descriptor = false;          // its consumer may be asleep there
  bool polls = false;                  // it drains with TP_SPIN
  bool rung = false;
};

}  // namespace polypool
