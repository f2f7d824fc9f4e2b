#include "worker/joining.hpp"

#include <atomic>

#include "os/process.hpp"

namespace polypool::worker {
namespace {

struct Ticket {
  Invitation invitation;
  std::unique_ptr<Session> session;
  bool one_has_left = false;  // of its thread and its pool; the other then frees it
};

struct Tickets {
  std::mutex mutex;
  std::unordered_map<uint64_t, Ticket> open;
  uint64_t issued = 0;
};

// Never destroyed, as threads may outlive main.
Tickets& tickets() {
  static auto* const all = new Tickets;
  return *all;
}

}  // namespace

Session& join_as_process() {
  static std::atomic_flag joined;
  try {
    if (joined.test_and_set()) throw Error(TP_INVALID, "joined");
    os::sealed_size(os::inherited(kMemoryFd));
  } catch (const Error&) {
    throw Error(TP_INVALID, "this process was not started by a pool, or has joined it already");
  }
  const auto inherit = [](int place) {
    return os::Fd(os::inherited(place), "cannot keep a descriptor");
  };
  static auto* const session = new Session(
      {{inherit(kMemoryFd), inherit(kSocketFd), inherit(kCourierFd)}, inherit(kBellFd)});
  os::die_with_host(inherit(kHostFd).release(), session->socket());
  os::leave_terminal();
  os::restore_stderr(inherit(kStderrFd));
  return *session;
}

uint64_t issue_ticket(Invitation invitation) {
  Tickets& all = tickets();
  const std::lock_guard lock(all.mutex);
  all.open[++all.issued].invitation = std::move(invitation);
  return all.issued;
}

Session& join_as_thread(uint64_t ticket) {
  Tickets& all = tickets();
  const std::lock_guard lock(all.mutex);
  const auto found = all.open.find(ticket);
  if (found == all.open.end() || !found->second.invitation.ends.memory) {
    throw Error(TP_INVALID, "no pool waits for a thread with this ticket");
  }
  found->second.session = std::make_unique<Session>(std::move(found->second.invitation));
  // Its pool may be gone when the thread ends, and then nobody else would free the session.
  os::on_thread_exit([ticket] { tear_up(ticket, false); });
  return *found->second.session;
}

void tear_up(uint64_t ticket, bool thread_has_ended) {
  Tickets& all = tickets();
  const std::lock_guard lock(all.mutex);
  const auto found = all.open.find(ticket);
  if (found == all.open.end()) return;
  Ticket& held = found->second;
  if (thread_has_ended || !held.session || std::exchange(held.one_has_left, true))
    all.open.erase(found);
}

}  // namespace polypool::worker
