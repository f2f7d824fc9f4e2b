// Having a server, and losing it. Only a pool's first connection makes its caller wait.
#include "shared/remote_pool.hpp"
#include "value/msgpack.hpp"

namespace polypool::shared {
namespace {

// While tasks are pending, the server must be heard from in each beat, or it is pinged. Silence is
// counted in beats, so that a pause of this very process does not count.
constexpr Nanos kBeat = 250ms;
// From then on the client ends its overdue tasks itself. A busy server is never silent this long.
constexpr int kBeatsUntilOwnDeadlines = 4;

}  // namespace

std::string RemotePool::introduction() const {
  const Surroundings& here = profile_.surroundings();
  Interpreters interpreters;
  for (const auto& [language, host] : here.hosts)
    interpreters[language] = {host.interpreter, host.flags};
  return pack_value(Introduction{profile_.options_json(), here.environment, here.directory,
                                 here.directory_identity, here.file_mask, interpreters});
}

void RemotePool::connect_first() {
  const Nanos deadline = os::now() + kPatience;
  while (os::now() < deadline) {
    Line line(introduction(), bell_.far_end.get(), heap(), alarm_);
    line.wire->connect(dial_or_start(address_, line.for_server, profile_.options().sizing_json));
    const auto sizing = await_welcome(address_, *line.wire);
    if (!sizing) continue;  // it was just leaving
    first_sizing_ = sizing_ = *sizing;
    connection_ = std::make_unique<Connection>(std::move(line.wire));
    if (topics() != 0) on_new_topics();
    return;
  }
  throw Error(TP_DISCONNECTED, address_.title() + " did not start; see " + address_.log());
}

Wire& RemotePool::connect() {
  if (connection_) return *connection_->wire;
  Line line(introduction(), bell_.far_end.get(), heap(), alarm_);
  auto dialing = std::make_shared<Dialing>();
  auto for_server = std::make_shared<decltype(line.for_server)>(std::move(line.for_server));
  os::Thread([dialing, for_server, address = address_, alarm = alarm_,
              sizing_json = profile_.options().sizing_json]() mutable {
    try {
      dialing->socket = dial_or_start(address, *for_server, sizing_json);
    } catch (const std::exception&) {
      dialing->error = current_error();
    }
    for_server.reset();
    dialing->done = true;
    alarm->ring();
  }).detach();
  connection_ = std::make_unique<Connection>(std::move(line.wire), std::move(dialing));
  if (topics() != 0) on_new_topics();
  ready_.reset();
  silent_beats_ = 0;
  return *connection_->wire;
}

void RemotePool::disconnect(const std::string& why) {
  if (connection_) disconnect(failure(TP_DISCONNECTED, address_.title() + ' ' + why));
}

void RemotePool::disconnect(const Outcome& outcome) {
  os::hang_up(connection_->wire->socket());
  ended_.push_back(std::move(connection_));
  end_all(outcome);
  for (const auto& [number, inbox] : std::exchange(requests_, {}))
    deliver(*inbox, {0, TP_EVENT_RESULT, outcome});
  for (auto& [number, answer] : awaited_) answer = answer.value_or(outcome);
  if (!ready_) ready_ = outcome;
  must_pump_ = true;
  loop_->wake();
}

// It reads results only for a reason. If it read them for a caller who does not, the server could
// not hold that caller's tasks back.
Nanos RemotePool::turn() {
  const Nanos trim_due = trim_heap();
  Lock lock = acquire();
  if (connection_ && !connection_->watch) watch_socket(*connection_);
  const Nanos upkeep_due = keep_time(lock);
  const Nanos now = os::now();
  if (cancel_at_ <= now) {
    cancel_at_ = kNever;
    end_all(failure(TP_CANCELLED, sched::kClosedEarly));
  }
  const Nanos beat_due = watch_silence(now);
  if (connection_ && connection_->wire->wants() == 0) connection_->wire->push();
  if (std::exchange(must_pump_, false) || closing_ ||
      (connection_ && connection_->wire->wants() != 0))
    pump();
  ended_.clear();
  const Nanos loans_due = connection_ ? connection_->wire->keep_time(now) : kNever;
  return std::min({cancel_at_, trim_due, upkeep_due, beat_due, loans_due});
}

void RemotePool::watch_socket(Connection& connection) {
  if (const auto dialing = connection.dialing) {
    if (!dialing->done) return;
    if (dialing->error) return disconnect(failure(*dialing->error));
    connection.wire->connect(std::move(dialing->socket));
    connection.dialing.reset();
    os::ring(connection.wire->socket());  // for what was written while there was no socket to ring
    must_pump_ = true;
  }
  connection.watch.emplace(*loop_, connection.wire->socket(), [this, &connection] {
    const bool is_open = os::silence(connection.wire->socket());
    const Lock lock = acquire();
    pump();
    if (!is_open && connection_.get() == &connection) disconnect("has gone away");
  });
}

Nanos RemotePool::watch_silence(Nanos now) {
  if (now < beat_at_) return beat_at_;
  if (jobs_.empty()) {
    silent_beats_ = 0;
    return beat_at_ = kNever;
  }
  if (beat_at_ == 0ns || std::exchange(has_heard_, false) || connection_->wire->poll()) {
    silent_beats_ = 0;
  } else if (++silent_beats_ == 1) {
    connection_->wire->send(Ping{++numbers_});
  } else if (silent_beats_ > kPatience / kBeat) {
    disconnect("does not answer");
  } else if (silent_beats_ > kBeatsUntilOwnDeadlines) {
    expire_overdue_jobs(now);
  }
  return beat_at_ = now + kBeat;
}

// Whether a task has started is not known here, so both limits count from its submit.
void RemotePool::expire_overdue_jobs(Nanos now) {
  std::vector<Job*> overdue;
  for (const auto& [number, job] : jobs_) {
    const Nanos limit = std::min(job->rules->timeout, job->rules->queue_timeout);
    if (after(job->submitted, limit) <= now) overdue.push_back(job.get());
  }
  const Outcome outcome =
      failure(TP_TIMEOUT, "the task's time ran out while " + address_.title() + " did not answer");
  for (Job* job : overdue) stop(*job, true, outcome);
  must_pump_ |= !overdue.empty();
}

}  // namespace polypool::shared
