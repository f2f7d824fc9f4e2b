// What callers ask of a shared pool's client.
#include "shared/remote_pool.hpp"

#include <nlohmann/json.hpp>

#include "base/at_exit.hpp"
#include "local/statistics.hpp"
#include "scheduler/scheduler.hpp"
#include "value/msgpack.hpp"

namespace polypool::shared {
namespace {

void send_terms(Wire& wire, const sched::Rules& rules) {
  const Terms::Limits limits{rules.timeout.count(), rules.queue_timeout.count(),
                             rules.grace.count()};
  std::string bytes(reinterpret_cast<const char*>(&limits), sizeof limits);
  if (rules.key) bytes += *rules.key;
  wire.send(Terms{rules.priority, rules.retries, rules.key.has_value()}, std::move(bytes));
}

}  // namespace

RemotePool::RemotePool(Profile profile, std::string name)
    : profile_(std::move(profile)), address_(std::move(name)) {
  adopt_options(profile_.options());
  loop_ = std::make_unique<os::EventLoop>([this] { return turn(); });
  const Lock lock = acquire();
  connect_first();
  alarm_->plug([this] { loop_->wake(); });
  loop_->wake();
  const options::PoolOptions& asked = profile_.options();
  if (asked.sizing_json != "{}" && asked.sizing != first_sizing_) {
    warning_ = address_.title() + " is already running with other settings, and " +
               std::to_string(first_sizing_.limits.core_workers) + " core workers; this client's " +
               asked.sizing_json + " has no effect";
  }
}

RemotePool::~RemotePool() { shut_down(); }

Outcome RemotePool::request(Lock& lock, const std::function<void(uint64_t)>& send, uint64_t about) {
  Inbox inbox;
  const uint64_t number = ++numbers_;
  requests_[number] = &inbox;
  const AtExit done([&] { requests_.erase(number); });
  send(number);
  const auto is_answered = [&] {
    return !inbox.events.empty() || (about != 0 && !jobs_.contains(about));
  };
  // Nothing wakes this inbox for the end of a task, so it looks now and then.
  const Nanos deadline = os::now() + kPatience;
  while (!wait(lock, inbox, sched::Scheduler::kTick, is_answered)) {
    if (os::now() >= deadline) disconnect("does not answer");
  }
  if (inbox.events.empty()) return {TP_PENDING, 0, {}};
  return std::move(inbox.events[0].outcome);
}

std::shared_ptr<const Script> RemotePool::prepare(const std::string& path, std::string_view options,
                                                  const std::string& origin) {
  auto script = std::make_shared<Script>(profile_.script(path, options));
  script->origin = origin;
  script->number = ++scripts_;
  return script;
}

void RemotePool::send_job(Wire& wire, Job& job, uint64_t request) {
  const Script& script = job.script();
  const auto entry = static_cast<uint16_t>(script.number % kEntries);
  if (connection_->defined[entry] != script.number) {
    wire.send(Define{entry},
              pack_value(Definition{script.path, script.options_json, script.origin}));
    connection_->defined[entry] = script.number;
  }
  if (job.brief->has_terms) send_terms(wire, *job.rules);
  if (job.brief->context != script.options.context) wire.send(Context(), *job.brief->context);
  for (const auto& share : job.brief->shares) wire.send(Attach{share->id()}, {}, share);

  // Only a task that may come back to its caller needs its argument here.
  const bool may_come_back = sizing_.limits.policy == sched::Policy::CallerRun &&
                             job.inbox->language == script.language && !job.is_list();
  const Submit submit{.number = job.order,
                      .request = request,
                      .entry = entry,
                      .items = job.is_list() ? job.items : uint16_t{0},
                      .format = job.format,
                      .caller_can_run = may_come_back};
  wire.send(submit, may_come_back ? job.argument : std::exchange(job.argument, {}));
  if (job.is_list()) job.piece->reported.resize(job.items);
}

tp_status RemotePool::accept(Lock& lock, std::unique_ptr<Job> job) {
  if (closing_) throw closed_error();
  Wire& wire = connect();
  const uint64_t number = job->order = ++numbers_;
  const bool has_deadline = job->rules->timeout != kNever || job->rules->queue_timeout != kNever;
  if (has_deadline) job->submitted = os::now();
  const bool is_event_loop = job->manner == Manner::Post && job->inbox->has_descriptor;
  const bool needs_verdict = sizing_.has_policy() && !is_event_loop && !job->is_list();
  const auto send = [&](uint64_t request) {
    send_job(wire, *job, request);
    jobs_[number] = std::move(job);
    if (beat_at_ != kNever) return;
    beat_at_ = {};
    loop_->wake();
  };
  if (!needs_verdict) {
    send(0);
    pump();
    return TP_OK;
  }
  const Outcome verdict = request(lock, send, number);
  // If the task is gone, it has had its result.
  if (verdict.status == TP_OK || !jobs_.contains(number)) return TP_OK;
  if (verdict.status == TP_PENDING) return TP_PENDING;
  if (const auto status = hand_back(number, verdict)) return *status;
  jobs_.erase(number);
  rethrow(verdict);
}

// For a batch, each run of items that has no outcome yet gets this one.
void RemotePool::end_job(uint64_t number, const Outcome& outcome) {
  const auto found = jobs_.extract(number);
  if (!found) return;
  Job& job = *found.mapped();
  if (!job.is_list()) return conclude(job, outcome);
  const std::vector<bool>& reported = job.piece->reported;
  for (auto first = reported.begin();
       (first = std::find(first, reported.end(), false)) != reported.end();) {
    const auto end = std::find(first, reported.end(), true);
    const uint64_t position = job.piece->position + (first - reported.begin());
    report(job, {job.tag, TP_EVENT_OUTCOME, outcome, position, static_cast<uint16_t>(end - first)});
    first = end;
  }
  detach(job);
}

void RemotePool::end_all(const Outcome& outcome) {
  std::vector<uint64_t> numbers;
  numbers.reserve(jobs_.size());
  for (const auto& [number, job] : jobs_) numbers.push_back(number);
  std::ranges::sort(numbers);
  for (const uint64_t number : numbers) end_job(number, outcome);
}

// Only the server knows what has started, so then its results tell what was cancelled.
bool RemotePool::stop(Job& job, bool even_if_running, const Outcome& outcome) {
  connection_->wire->send(Cancel{job.order, 0, even_if_running});
  if (even_if_running) end_job(job.order, outcome);
  return even_if_running;
}

bool RemotePool::cancel_unstarted(Lock& lock, Job& job) {
  const uint64_t number = job.order;
  const auto send = [&](uint64_t request) { connection_->wire->send(Cancel{number, request, 0}); };
  if (request(lock, send).status != TP_OK) return false;
  // The task ends now, whether or not the server's result has followed its answer yet.
  end_job(number, cancelled());
  return true;
}

bool RemotePool::has_started(Lock& lock, Job& job) {
  const uint64_t number = job.order;
  const auto send = [&](uint64_t request) { connection_->wire->send(HasStarted{number, request}); };
  return request(lock, send).status == TP_OK;
}

void RemotePool::resume_stream(Job& job, uint8_t count) {
  connection_->wire->send(Consumed{job.order, count});
  pump();
}

std::optional<Outcome> RemotePool::reached(Watch& watch) {
  if (watch.milestone == Milestone::Closed)
    return closing_ && jobs_.empty() ? std::optional(success()) : std::nullopt;
  if (closing_) return failure(closed_error());
  if (watch.milestone == Milestone::Ready) return ready_;
  const bool reloads = watch.milestone == Milestone::Reloaded;
  // Without a server there are no workers, and there is room.
  if (watch.number == 0 && connection_ &&
      (reloads || sizing_.limits.max_work != sched::kUnlimited)) {
    watch.number = ++numbers_;
    awaited_[watch.number].reset();
    connection_->wire->send(Await{watch.number, reloads});
    connection_->wire->push();
    if (connection_->wire->wants() != 0) loop_->wake();
  }
  const auto answer = awaited_.find(watch.number);
  if (answer == awaited_.end()) return success();
  if (!answer->second) return std::nullopt;
  const std::optional<Outcome> outcome = std::move(awaited_.extract(answer).mapped());
  return reloads ? outcome : success();
}

// Its watches have gone with it.
void RemotePool::on_leave(Inbox& /*inbox*/) {
  std::erase_if(awaited_, [&](const auto& entry) {
    return std::ranges::count(watches_, entry.first, &Watch::number) == 0;
  });
}

void RemotePool::on_new_topics() {
  if (connection_) connection_->wire->send(Listen{topics()});
}

std::string RemotePool::statistics(bool interval) {
  Lock lock = acquire();
  if (closing_ && !connection_) throw closed_error();
  Wire& wire = connect();
  const Outcome reply =
      request(lock, [&](uint64_t request) { wire.send(Stats{request, interval}); });
  if (reply.status != TP_OK) rethrow(reply);
  // The server knows only the shared values that tasks have brought to it.
  auto report = nlohmann::ordered_json::parse(reply.data.bytes());
  local::add_ledger(report, *ledger());
  return report.dump();
}

void RemotePool::begin_closing(Nanos drain_time) {
  pump();
  closing_ = true;
  cancel_at_ = std::min(cancel_at_, after(os::now(), drain_time));
  // The server cancels them too, once this client has hung up.
  if (drain_time == 0ns) end_all(failure(TP_CANCELLED, sched::kClosedEarly));
  pump();
}

void RemotePool::shut_down() {
  if (!loop_) return;
  close(0ns);
  give_back_memory();
  loop_->stop([this] {
    const Lock lock = acquire();
    ended_.clear();
  });
  const Lock lock = acquire();
  loop_.reset();
}

}  // namespace polypool::shared
