// The traffic with workers: replies in, the scheduler's actions out.
#include "local/local_pool.hpp"

namespace polypool::local {
namespace {

using namespace worker;
using channel::Header;
using State = sched::Worker::State;

Worker& own(sched::Worker& worker) { return static_cast<Worker&>(worker); }
Job& own(sched::Task& task) { return static_cast<Job&>(task); }

bool may_speak(const Worker& worker) {
  return !worker.deaf && (!worker.tasks.empty() || worker.state == State::Starting);
}

}  // namespace

void LocalPool::read_clock() { scheduler_.set_time(now_ = os::now()); }

void LocalPool::pump() {
  read_clock();
  collect();
  hand_out();
}

bool LocalPool::has_news() {
  return std::ranges::any_of(workers_, [](const auto& worker) {
    return may_speak(*worker) && (worker->link->channel().poll() || worker->refused_offer);
  });
}

void LocalPool::collect() {
  for (const auto& worker : workers_) {
    if (may_speak(*worker)) collect(*worker);
  }
}

bool LocalPool::collect(Worker& worker) {
  if (worker.deaf || !worker.link->channel().poll()) return false;
  try {
    while (const Header* header = worker.link->next_frame()) {
      receive(worker, *header);
      worker.link->channel().consume();
    }
  } catch (const channel::Corrupt& error) {
    worker.deaf = true;
    kill_for(worker, std::string("for corrupting its channel: ") + error.what());
  }
  return true;
}

void LocalPool::receive(Worker& worker, const Header& header) {
  Outcome outcome = copy_payload(worker.link->channel(), header);
  switch (header.type) {
    case kResult: return receive_result(worker, header, std::move(outcome));
    case kStarted: return scheduler_.started(worker.link->job_in(header), Nanos(header.first));
    case kLastWords: worker.last_words = std::move(outcome.data); return;
    case kLoaded:
      if (outcome.status != TP_OK && !worker.load_failure) worker.load_failure = std::move(outcome);
      return;
    case kReady:
      worker.reported_ready = true;
      worker.own_kind->start_failure = worker.load_failure;
      return scheduler_.ready(worker);
    default: break;
  }
  Job& job = worker.link->job_in(header);
  const bool is_item = header.type == kItem;
  if (!(is_item ? job.script->options.stream : job.script->options.progress) ||
      (is_item && ++job.unacknowledged > kStreamWindow)) {
    throw channel::Corrupt("a task sent more than it was asked for");
  }
  job.claimed = true;
  job.repeatable &= !is_item;
  if (outcome.status != TP_OK) {
    scheduler_.stop(job, std::move(outcome));
  } else if (job.inbox) {
    const uint8_t type = is_item ? TP_EVENT_ITEM : TP_EVENT_PROGRESS;
    deliver(*job.inbox, {job.tag, type, std::move(outcome)});
  }
}

void LocalPool::receive_result(Worker& worker, const Header& header, Outcome outcome) {
  Job& job = worker.link->job_in(header);
  // The worker's clock is ours, but it may have run on since we read it.
  const Nanos latest = now_ + 1s;
  const Nanos began = std::clamp(Nanos(header.first), job.submitted, latest);
  statistics_.ran(began - job.submitted, std::clamp(Nanos(header.second), began, latest) - began);
  job.claimed = true;
  if (header.flags & kRetiring) scheduler_.wear_out(worker);
  worker.link->vacate(job);
  scheduler_.finished(job, std::move(outcome));
}

void LocalPool::hand_out() {
  for (const auto& worker : workers_) worker->armed = 0;
  do {
    for (const auto& worker : workers_) worker->refused_offer = false;
    scheduler_.dispatch();
    while (auto unsendable = std::exchange(unsendable_, std::nullopt)) {
      scheduler_.drop(*unsendable->first, std::move(unsendable->second));
      scheduler_.dispatch();
    }
  } while (arm());
  if (!watches_.empty()) answer_watches();

  if ((std::exchange(supervisor_due_, false) || scheduler_.next_wake() < supervisor_wakes_at_) &&
      supervisor_) {
    supervisor_wakes_at_ = {};
    supervisor_->wake();
  }
}

// Wakes the workers that were given tasks, and asks them for the wake-ups that this side needs.
// True if that came too late for something, so that there is more to dispatch. Each bit is set
// once in a pump: a worker that clears it again has woken somebody.
bool LocalPool::arm() {
  const uint32_t for_sleepers = wake_ups_wanted();
  const bool needs_slots_back = scheduler_.has_backlog() || scheduler_.closing();
  bool again = false;
  for (const auto& worker : workers_) {
    if (!may_speak(*worker)) continue;
    channel::Channel& channel = worker->link->channel();
    channel.flush();
    uint32_t bits = for_sleepers;
    if (needs_slots_back || worker->refused_offer) bits |= channel::kDry;
    if (worker->state == State::Starting) bits |= channel::kFrames;
    bits &= ~worker->armed;
    if (bits == 0) continue;
    worker->armed |= bits;
    if (channel.listen(bits)) again |= collect(*worker) || worker->refused_offer;
  }
  return again;
}

void LocalPool::kill_for(Worker& worker, std::string reason) {
  if (worker.killed_for.empty()) worker.killed_for = std::move(reason);
  worker.at_fault |= worker.alive();
  scheduler_.kill(worker);
}

sched::Worker& LocalPool::start(sched::Kind& kind) {
  call_supervisor();
  return *workers_.emplace_back(std::make_unique<Worker>(static_cast<Kind&>(kind), sizing_));
}

bool LocalPool::offer(sched::Worker& worker, sched::Task& task) {
  if (!own(worker).link) return false;
  try {
    const bool offered = own(worker).link->offer(own(task));
    own(worker).refused_offer |= !offered;
    return offered;
  } catch (const std::exception&) {
    if (!unsendable_) unsendable_.emplace(&own(task), failure(current_error()));
    return false;
  }
}

bool LocalPool::take_back(sched::Worker& worker, sched::Task& task) {
  return own(worker).link->take_back(own(task));
}

void LocalPool::ask_to_stop(sched::Worker& worker, sched::Task& task) {
  own(worker).link->ask_to_stop(own(task));
}

void LocalPool::retire(sched::Worker& worker) {
  if (!own(worker).reported_ready) return kill(worker);
  own(worker).link->ask_to_quit();
}

void LocalPool::kill(sched::Worker& worker) {
  if (own(worker).killed_for.empty()) own(worker).killed_for = "to stop another task that it ran";
  own(worker).kill_due = true;
  call_supervisor();
}

void LocalPool::leave_doorway(sched::Task& task) { set_waits_for_room(own(task), false); }

void LocalPool::end(sched::Task& task, Outcome outcome) {
  statistics_.ended(outcome.status);
  conclude(own(task), std::move(outcome));
}

void LocalPool::release(sched::Task& task) { delete &own(task); }

}  // namespace polypool::local
