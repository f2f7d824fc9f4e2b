#include "shared/remote_pool.hpp"

#include "base/at_exit.hpp"
#include "base/status.hpp"
#include "value/msgpack.hpp"

namespace polypool::shared {
namespace {

using channel::Header;

// Only then can the server refuse a task, or make it wait.
bool has_policy(const sched::Limits& limits) {
  return limits.max_work != sched::kUnlimited && limits.policy != sched::Policy::NotDiscard;
}

}  // namespace

RemotePool::RemotePool(Profile profile, std::string name)
    : profile_(std::move(profile)), address_(std::move(name)) {
  loop_ = std::make_unique<os::EventLoop>([this] { return turn(); });
  const Lock lock = acquire();
  connect();
  first_sizing_ = connection_->line.sizing;
  const options::PoolOptions& asked = profile_.options();
  if (asked.sizing_json != "{}" && asked.sizing != first_sizing_) {
    warning_ = address_.title() + " is already running with other settings, and " +
               std::to_string(first_sizing_.limits.core_workers) + " core workers; this client's " +
               asked.sizing_json + " has no effect";
  }
}

RemotePool::~RemotePool() { shut_down(); }

Wire& RemotePool::connect() {
  if (!connection_) {
    const auto& [environment, directory, hosts] = profile_.surroundings();
    const std::string hello =
        pack_value(Hello{profile_.options_json(), environment, directory, hosts});
    connection_ = std::make_unique<Connection>(
        dial_or_start(address_, hello, profile_.options().sizing_json, bell_.far.get()));
    ready_.reset();
    loop_->wake();
  }
  return *connection_->line.wire;
}

void RemotePool::disconnect(const std::string& why) {
  if (!connection_) return;
  os::hang_up(connection_->line.wire->socket());
  ended_.push_back(std::move(connection_));
  const Outcome outcome = failure(TP_DISCONNECTED, address_.title() + ' ' + why);
  for (const auto& [number, job] : std::exchange(jobs_, {})) conclude(*job, outcome);
  for (const auto& [number, inbox] : std::exchange(requests_, {}))
    deliver(*inbox, {0, TP_EVENT_RESULT, outcome});
  if (!ready_) ready_ = outcome;
  loop_->wake();
}

Nanos RemotePool::turn() {
  const Lock lock = acquire();
  if (connection_ && !connection_->watch) {
    Connection& watched = *connection_;
    watched.watch.emplace(*loop_, watched.line.wire->socket(), [this, &watched] {
      if (os::silence(watched.line.wire->socket())) return;
      const Lock inner = acquire();
      pump();
      if (connection_.get() == &watched) disconnect("has gone away");
    });
  }
  if (cancel_at_ <= os::now()) cancel_all();
  pump();
  ended_.clear();
  const Nanos trim_at = connection_ ? connection_->line.wire->trim_if_idle(os::now()) : kNever;
  trims_ = trim_at != kNever;
  return std::min(cancel_at_, trim_at);
}

bool RemotePool::has_news() { return connection_ && connection_->line.wire->poll(); }

void RemotePool::pump() {
  try {
    if (connection_) exchange_frames(*connection_->line.wire);
  } catch (const channel::Corrupt& error) {
    disconnect(std::string("does not keep to the protocol: ") + error.what());
  }
  if (closing_ && jobs_.empty()) disconnect("was closed by this client");
  if (!watches_.empty()) answer_watches();
}

void RemotePool::exchange_frames(Wire& wire) {
  for (uint32_t armed = 0;;) {
    wire.poll();
    while (const Header* header = wire.peek()) {
      receive(*header, copy_payload(wire, *header));
      wire.consume();
    }
    wire.push();
    const uint32_t bits = (wake_ups_wanted() | wire.wants()) & ~armed;
    armed |= bits;
    if (bits == 0 || !wire.listen(bits)) break;
  }
  if (wire.has_arenas() && !std::exchange(trims_, true)) loop_->wake();
}

void RemotePool::receive(const Header& header, Outcome outcome) {
  if ((header.type != kEvent && header.type != kReply) || !is_status(header.status)) {
    throw channel::Corrupt("a frame has an unknown type or status");
  }
  if (header.type == kReply) {
    if (auto asker = requests_.extract(header.second))
      deliver(*asker.mapped(), {0, TP_EVENT_RESULT, std::move(outcome)});
    return;
  }
  if (header.first == kReadyNumber) {
    ready_ = std::move(outcome);
    return;
  }
  const auto found = jobs_.find(header.first);
  if (found == jobs_.end()) return;  // it was cancelled here
  Job& job = *found->second;
  if (header.flags == kEventWaiting || header.flags == kEventAdmitted) {
    set_waits_for_room(job, header.flags == kEventWaiting);
  } else if (header.flags == TP_EVENT_RESULT || outcome.status != TP_OK) {
    if (header.flags != TP_EVENT_RESULT) {
      connection_->line.wire->send({.type = kCancel, .flags = kEvenIfRunning, .first = job.order});
    }
    conclude(job, std::move(outcome));
    jobs_.erase(found);
  } else if (job.inbox) {
    const bool is_item = header.flags == TP_EVENT_ITEM;
    job.unacknowledged += is_item;
    const uint8_t type = is_item ? TP_EVENT_ITEM : TP_EVENT_PROGRESS;
    deliver(*job.inbox, {job.tag, type, std::move(outcome)});
  }
}

Outcome RemotePool::request(Lock& lock, const std::function<void(uint64_t)>& send) {
  Inbox inbox;
  const uint64_t number = ++numbers_;
  requests_[number] = &inbox;
  const AtExit done([&] { requests_.erase(number); });
  send(number);
  if (!wait(lock, inbox, kPatience, [&] { return !inbox.events.empty(); }))
    disconnect("does not answer");
  return std::move(inbox.events.at(0).outcome);
}

std::shared_ptr<const Script> RemotePool::prepare(const std::string& path,
                                                  std::string_view options) {
  auto script = std::make_shared<Script>(profile_.script(path, options));
  script->number = ++scripts_;
  return script;
}

tp_status RemotePool::accept(Lock& lock, std::unique_ptr<Job> owned) {
  if (closing_) throw closed_error();
  Wire& wire = connect();
  Job& job = *owned;
  job.keep_argument();
  const Script& script = *job.script;
  const auto entry = static_cast<uint32_t>(script.number % kEntries);
  if (connection_->defined[entry] != script.number) {
    wire.send({.type = kDefine, .entry = entry, .first = script.path.size()},
              script.path + script.options_json);
    connection_->defined[entry] = script.number;
  }
  const uint64_t number = job.order = ++numbers_;
  const uint8_t flags = job.inbox->language == script.language ? kCallerCanRun : 0;
  const auto send = [&](uint64_t request) {
    wire.send({.type = kSubmit,
               .format = job.format,
               .flags = flags,
               .entry = entry,
               .first = number,
               .second = request},
              std::move(job.argument));
    jobs_[number] = std::move(owned);
  };
  if (!has_policy(connection_->line.sizing.limits)) {
    send(0);
    pump();
    return TP_OK;
  }
  const Outcome verdict = request(lock, send);
  // If the task is gone, it has had its result.
  if (verdict.status == TP_OK || !jobs_.contains(number)) return TP_OK;
  if (verdict.status == TP_PENDING) return TP_PENDING;
  jobs_.erase(number);
  rethrow(verdict);
}

bool RemotePool::ask(Lock& lock, Frame question, const Job& job) {
  const auto send = [&](uint64_t request) {
    connection_->line.wire->send({.type = question, .first = job.order, .second = request});
  };
  return request(lock, send).status == TP_OK;
}

bool RemotePool::stop(Lock& lock, Job& job, bool even_if_running) {
  const uint64_t number = job.order;
  if (even_if_running) {
    connection_->line.wire->send({.type = kCancel, .flags = kEvenIfRunning, .first = number});
  } else if (!ask(lock, kCancel, job)) {
    return false;
  }
  // The task ends now, whether or not the server's result has followed its answer yet.
  if (const auto pending = jobs_.extract(number)) conclude(*pending.mapped(), cancelled());
  return true;
}

bool RemotePool::has_started(Lock& lock, Job& job) { return ask(lock, kStarted, job); }

void RemotePool::resume_stream(Job& job, uint16_t count) {
  connection_->line.wire->send({.type = kConsumed, .seat = count, .first = job.order});
  pump();
}

std::optional<Outcome> RemotePool::reached(const Watch& watch) {
  if (watch.milestone == Milestone::Ready) return closing_ ? failure(closed_error()) : ready_;
  return closing_ && jobs_.empty() ? std::optional(success()) : std::nullopt;
}

std::string RemotePool::statistics() {
  Lock lock = acquire();
  if (closing_ && !connection_) throw closed_error();
  Wire& wire = connect();
  Outcome reply =
      request(lock, [&](uint64_t request) { wire.send({.type = kStats, .second = request}); });
  if (reply.status != TP_OK) rethrow(reply);
  return std::move(reply.data);
}

// The server cancels them too, once this client has hung up.
void RemotePool::cancel_all() {
  cancel_at_ = kNever;
  const Outcome outcome = failure(TP_CANCELLED, sched::kClosedEarly);
  for (const auto& [number, job] : std::exchange(jobs_, {})) conclude(*job, outcome);
}

void RemotePool::close(Nanos drain_time) {
  const Lock lock = acquire();
  pump();
  closing_ = true;
  cancel_at_ = std::min(cancel_at_, after(os::now(), drain_time));
  if (drain_time == 0ns) cancel_all();
  pump();
  if (loop_) loop_->wake();
}

void RemotePool::shut_down() {
  if (!loop_) return;
  close(0ns);
  loop_->stop([this] {
    const Lock lock = acquire();
    ended_.clear();
  });
  const Lock lock = acquire();
  loop_.reset();
}

}  // namespace polypool::shared
