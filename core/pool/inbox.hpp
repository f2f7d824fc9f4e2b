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

// An empty string that can take `size` bytes quickly.
inline std::string room_for(size_t size) {
  std::string room;
  room.reserve(size);
  os::expect_write(room.data(), size);
  return room;
}

struct Job : sched::Task {
  // While it is being submitted, the argument is still the caller's. If a worker can take it at
  // once, the copy that is kept for a second offer is made while that worker already runs.
  std::string_view payload() const { return borrowed ? *borrowed : argument; }
  void keep_argument() {
    if (borrowed) argument.assign(*std::exchange(borrowed, nullptr));
  }

  std::shared_ptr<const Script> script;
  Inbox* inbox = nullptr;  // null once it has ended, or was detached
  uint64_t tag = 0;
  const std::string_view* borrowed = nullptr;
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
    Outcome outcome{header.status, header.format, room_for(header.size)};
    outcome.data.assign(channel.payload());
    return outcome;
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
