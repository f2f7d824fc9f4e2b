#include "shared/server.hpp"

#include <nlohmann/json.hpp>

#include "channel/spinner.hpp"
#include "os/files.hpp"
#include "shared/door.hpp"
#include "shared/guest.hpp"
#include "value/json.hpp"
#include "value/msgpack.hpp"

namespace polypool::shared {
namespace {

// No guest has the id 0.
constexpr uint64_t kClosedTag = 0;
constexpr uint64_t kMostIds = (uint64_t{1} << (64 - kNumberBits)) - 1;
// How often a busy server looks for arrivals and departures.
constexpr Nanos kLookAround = 500us;
// How long clients have to read their last results, once the pool has closed.
constexpr Nanos kLastCall = 2s;
constexpr Nanos kAcceptBackoff = 100ms;
constexpr size_t kLongestLog = 8 << 20;
// How often the log is measured, while tasks run and otherwise.
constexpr Nanos kBusyLogCheck = 100ms;
constexpr Nanos kIdleLogCheck = 5s;

class Server {
 public:
  Server(const Profile& profile, const Address& address, Nanos linger, int stop_descriptor)
      : door_(address),
        pool_(profile, address.name),
        house_{pool_, inbox_,
               pack_value(ServerFacts{profile.options().sizing_json, os::usable_cpus()}),
               std::make_shared<Alarm>(),
               [this](const auto* reader) { return statistics(reader); }},
        older_log_(os::is_file(os::kStdout, address.log()) ? address.log() + ".1" : ""),
        linger_(linger),
        stop_descriptor_(stop_descriptor) {
    inbox_.serves_clients = true;
    house_.alarm->plug([this] { os::ring(own_bell_.far_end.get()); });
    pool_bell_ = pool_.descriptor(inbox_);
    pool_.watch(inbox_, Milestone::Closed, kClosedTag);
  }
  Server(const Server&) = delete;
  // The door goes before the guests, so that whoever hears a hang-up can start the next server.
  ~Server() {
    pool_.shut_down();
    door_.reset();
    guests_.clear();
    pool_.leave(inbox_, true);
    house_.alarm->plug({});
  }

  void run() {
    channel::Spinner spinner;
    for (Nanos look_at{}; !is_done();) {
      const bool busy = step(false) || spinner.spin([&] { return step(false); });
      if (busy && os::now() < look_at) continue;
      Nanos until{};
      if (!busy) {
        for (auto& [id, guest] : guests_) guest.listen();
        if (!step(true)) until = kNever;
      }
      look_around(until);
      look_at = os::now() + kLookAround;
    }
  }

 private:
  // Drops each guest for which `action` throws or returns false.
  void for_guests(const auto& action) {
    for (auto guest = guests_.begin(); guest != guests_.end();) {
      bool stays = false;
      try {
        stays = action(guest->second);
      } catch (const std::exception&) {
        stays = false;
      }
      if (!stays && guest->second.submits()) alone_since_ = os::now();
      guest = stays ? std::next(guest) : guests_.erase(guest);
    }
  }

  // True if anything happened.
  bool step(bool about_to_sleep) {
    bool busy = false;
    pool_.poll(inbox_, about_to_sleep, batch_);
    for (Event& event : batch_) {
      busy = true;
      if (event.tag == kClosedTag) leave_by_ = os::now() + kLastCall;
      const auto guest = guests_.find(event.tag >> kNumberBits);
      if (guest != guests_.end()) guest->second.forward(std::move(event));
    }
    batch_.clear();
    for_guests([&](Guest& guest) {
      busy |= guest.serve();
      return true;
    });
    if (busy) log_check_at_ = std::min(log_check_at_, log_checked_at_ + kBusyLogCheck);
    return busy;
  }

  void look_around(Nanos until) {
    const Nanos now = os::now();
    const size_t before = guests_.size();
    for_guests([&](Guest& guest) {
      until = std::min(until, guest.keep_time(now));
      return true;
    });
    until = std::min({guests_.size() == before ? until : now, leave_by_, lonely_until(),
                      bound_log(now), check_door(now)});
    const bool accepts = now >= accept_at_;
    if (!accepts) until = std::min(until, accept_at_);

    enum : uint8_t { kListener, kSpareListener, kStop, kPoolBell, kOwnBell, kFirstGuest };
    std::vector<int> fds = {accepts ? door_->listener() : -1,
                            accepts ? door_->spare_listener() : -1, stop_descriptor_,
                            pool_bell_.get(), own_bell_.near_end.get()};
    for (const auto& [id, guest] : guests_)
      fds.insert(fds.end(), {guest.socket(), guest.process()});
    os::wait_any(fds, until, ready_);
    size_t index = kFirstGuest;
    for_guests([&](Guest& guest) {
      const bool has_rung = ready_[index];
      const bool has_ended = ready_[index + 1];
      index += 2;
      return !has_ended && (!has_rung || guest.read_socket());
    });
    if (ready_[kListener]) accept_guests(door_->listener());
    if (ready_[kSpareListener]) accept_guests(door_->spare_listener());
    if (ready_[kPoolBell]) os::silence(pool_bell_.get());
    if (ready_[kOwnBell]) os::silence(own_bell_.near_end.get());
    if (!ready_[kStop]) return;
    stop_descriptor_ = -1;
    pool_.close(kNever);
  }

  // Returns when to look again. Only the log of a server that a client has started is bounded.
  Nanos bound_log(Nanos now) {
    if (older_log_.empty()) return kNever;
    if (now < log_check_at_) return log_check_at_;
    os::bound_log(os::kStdout, older_log_, kLongestLog);
    log_checked_at_ = now;
    return log_check_at_ = now + (pool_.has_tasks() ? kBusyLogCheck : kIdleLogCheck);
  }

  // Returns when to look again. Without a spare socket, no client can tell that the files are gone.
  Nanos check_door(Nanos now) {
    if (door_->spare_listener() >= 0) return kNever;
    if (now < door_check_at_) return door_check_at_;
    try {
      door_->repair();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next look tries again
    }
    return door_check_at_ = now + 1s;
  }

  void accept_guests(int listener) {
    try {
      while (os::Fd socket = os::accept_from(listener)) {
        do last_id_ = last_id_ % kMostIds + 1;
        while (guests_.contains(last_id_));
        guests_.try_emplace(last_id_, house_, last_id_, std::move(socket));
      }
      if (listener == door_->spare_listener()) door_->repair();
    } catch (const Error&) {
      accept_at_ = os::now() + kAcceptBackoff;  // out of descriptors, most likely
    }
  }

  Nanos lonely_until() const { return guests_.empty() ? after(alone_since_, linger_) : kNever; }

  bool is_done() const {
    if (leave_by_ == kNever) return guests_.empty() && os::now() >= lonely_until();
    const auto has_all_news = [](const auto& guest) { return guest.second.has_all_news(); };
    return std::ranges::all_of(guests_, has_all_news) || os::now() >= leave_by_;
  }

  std::string statistics(const local::Client* reader_of_interval) {
    auto report = nlohmann::ordered_json::parse(pool_.statistics_for(reader_of_interval));
    report["clients"] = nlohmann::ordered_json::array();
    report["client_states"] = nlohmann::ordered_json::array();
    for (const auto& [id, guest] : guests_) {
      if (!guest.submits()) continue;
      report["clients"].push_back(guest.pid());
      report["client_states"].push_back({{"pid", guest.pid()}, {"tasks", guest.tasks()}});
    }
    report["server"] = os::own_pid();
    report["log"] = valid_utf8(os::stdout_path());
    return report.dump();
  }

  std::optional<Door> door_;
  Inbox inbox_;
  local::LocalPool pool_;
  os::Bell own_bell_;
  House house_;
  os::Fd pool_bell_;
  std::map<uint64_t, Guest> guests_;
  uint64_t last_id_ = 0;
  std::vector<Event> batch_;
  std::vector<bool> ready_;

  const std::string older_log_;
  Nanos log_checked_at_{};
  Nanos log_check_at_{};
  const Nanos linger_;
  int stop_descriptor_;
  Nanos alone_since_ = os::now();
  Nanos accept_at_{};
  Nanos door_check_at_{};
  Nanos leave_by_ = kNever;  // set once the pool has closed
};

}  // namespace

void serve(const std::string& options_json, Nanos linger, int stop_descriptor) {
  const Profile profile(options_json, {});
  if (!profile.options().shared) throw Error(TP_INVALID, "a server needs the option \"shared\"");
  Server(profile, Address(*profile.options().shared), linger, stop_descriptor).run();
}

}  // namespace polypool::shared
