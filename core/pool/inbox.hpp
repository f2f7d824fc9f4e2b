// What stands behind a tp_queue or a tp_task. Its pool's mutex guards all of it.
#pragma once

#include <condition_variable>
#include <list>
#include <unordered_map>
#include <vector>

#include "channel/channel.hpp"
#include "os/socket.hpp"
#include "pool/job.hpp"
#include "value/outcome.hpp"

namespace polypool {

// Beside the TP_EVENT_ types, and only for a server's inbox: a task no longer waits for room.
inline constexpr uint8_t kEventAdmitted = 0x80;

struct Event {
  uint64_t tag;
  uint8_t type;
  Outcome outcome;
  // The items of a map or a batch that it is about.
  uint64_t position = 0;
  uint16_t count = 0;
};

// A payload that this process cannot take fails its task, not its sender.
inline Outcome take_outcome(channel::Channel& channel, uint8_t status, uint8_t format) {
  try {
    return {status, format, channel.take_payload()};
  } catch (const channel::Corrupt&) {
    throw;
  } catch (const std::exception&) {
    return failure(current_error());
  }
}

struct Inbox {
  bool has_work() const { return !jobs.empty() || !series.empty(); }

  std::string language;  // that its consumer can run
  bool serves_clients = false;

  // A tag stands for one job, or for a series of them.
  std::unordered_map<uint64_t, Job*> jobs;
  std::unordered_map<uint64_t, std::shared_ptr<Series>> series;
  std::list<std::unique_ptr<Job>> errands;  // for its consumer to run, until it takes them
  std::vector<Event> events;
  size_t progress_bytes = 0;  // among those
  size_t note_bytes = 0;      // lines, logs and what it listens to, among those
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
