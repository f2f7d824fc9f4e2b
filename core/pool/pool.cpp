// Tasks in, events out.
#include "pool/pool.hpp"

#include <algorithm>

#include "base/at_exit.hpp"
#include "batch/map.hpp"
#include "worker/protocol.hpp"

namespace polypool {
namespace {

// Beyond this much that was not drained, progress is dropped: nothing else bounds it.
constexpr size_t kMostEvents = 1 << 16;
constexpr size_t kMostProgressBytes = 16 << 20;

// Far from the ids that a scheduler gives.
constexpr uint64_t kFirstErrandId = uint64_t{1} << 52;

Job* find(Inbox& inbox, uint64_t tag) {
  const auto found = inbox.jobs.find(tag);
  return found == inbox.jobs.end() ? nullptr : found->second;
}

}  // namespace

Outcome Pool::cancelled() { return failure(TP_CANCELLED, "the task was cancelled"); }

Error Pool::closed_error() { return {TP_CLOSED, "the pool is closed"}; }

void Pool::adopt_options(const options::PoolOptions& options) {
  runs_inline_ = options.runs_inline;
  if (options.trace) trace_.emplace(*options.trace, alarm_);
  update_topics();
}

std::unique_ptr<Job> Pool::make_job(Inbox& inbox, uint64_t tag, Submission submission,
                                    Manner manner) {
  auto job = std::make_unique<Job>();
  job->brief = std::move(submission.brief);
  job->rules = &job->brief->rules;
  job->argument = std::move(submission.argument);
  job->format = submission.format;
  job->items = std::max<uint16_t>(submission.items, 1);
  job->inbox = &inbox;
  job->tag = tag;
  job->manner = manner;
  return job;
}

void Pool::require_free_tag(const Inbox& inbox, uint64_t tag) const {
  if (inbox.jobs.contains(tag) || (!inbox.series.empty() && inbox.series.contains(tag)))
    throw Error(TP_INVALID, "the tag " + std::to_string(tag) + " belongs to a pending task");
}

tp_status Pool::submit(Inbox& inbox, uint64_t tag, Submission submission, Manner manner) {
  const bool is_list = submission.items > 0;
  auto job = make_job(inbox, tag, std::move(submission), manner);
  Lock lock = acquire();
  require_free_tag(inbox, tag);
  if (inbox.polls) set_on_descriptor(inbox, false);
  try {
    if (!is_list) {
      inbox.jobs.emplace(tag, job.get());
      return admit(lock, std::move(job));
    }
    const auto series = inbox.series[tag] = std::make_shared<Series>();
    job->piece = std::make_unique<Piece>(*job, *series, 0, true);
    return submit_piece(lock, *series, std::move(job));
  } catch (const std::exception&) {
    inbox.jobs.erase(tag);
    inbox.series.erase(tag);
    throw;
  }
}

// A stream could not wait for a consumer on its own thread.
bool Pool::runs_inline(const Inbox& inbox, const Brief& brief) const {
  return runs_inline_ && !brief.rules.streams && inbox.language == brief.script->language;
}

tp_status Pool::admit(Lock& lock, std::unique_ptr<Job> job) {
  if (job->is_broadcast() && (job->rules->key || job->rules->streams))
    throw Error(TP_INVALID, "a broadcast cannot have a key, or be a stream");
  if (job->manner != Manner::Post || !runs_inline(*job->inbox, *job->brief))
    return accept(lock, std::move(job));
  if (is_closing_) throw closed_error();
  return make_errand(std::move(job));
}

tp_status Pool::submit_piece(Lock& lock, Series& series, std::unique_ptr<Job> job) {
  const uint16_t items = job->items;
  series.pieces.push_back(*job->piece);
  series.open_items += items;
  try {
    return admit(lock, std::move(job));
  } catch (const std::exception&) {
    series.open_items -= items;
    throw;
  }
}

tp_status Pool::make_errand(std::unique_ptr<Job> job) {
  if (!job->inbox) return TP_OK;
  Inbox& inbox = *job->inbox;
  const uint64_t tag = job->tag;
  job->is_errand = true;
  job->order = kFirstErrandId + errands_++;
  inbox.errands.push_back(std::move(job));
  if (!inbox.has_descriptor) return TP_CALLER_RUNS;
  deliver(inbox, {tag, TP_EVENT_CALLER_RUNS, success()});
  return TP_OK;
}

bool Pool::cancel(Inbox& inbox, uint64_t tag, bool even_if_running) {
  Lock lock = acquire();
  pump();
  bool stopped = false;
  if (Job* job = find(inbox, tag)) {
    const bool must_ask = !even_if_running && !job->is_errand;
    stopped = must_ask ? cancel_unstarted(lock, *job) : stop_any(*job, even_if_running);
  } else if (const auto found = inbox.series.find(tag); found != inbox.series.end()) {
    const std::shared_ptr<Series> series = found->second;
    if (series->map) series->map->flush(lock);
    stopped = stop_series(*series, even_if_running);
  }
  pump();
  return stopped;
}

// An errand cannot be stopped, but it sees that it was cancelled, and its result is dropped.
bool Pool::stop_any(Job& job, bool even_if_running) {
  if (!job.is_errand) return stop(job, even_if_running, cancelled());
  if (even_if_running) conclude(job, cancelled());
  return even_if_running;
}

// Newest first, so that no worker starts an item because the one before it was stopped. Stopping a
// piece may split off others, which join the series and get their turn too.
bool Pool::stop_series(Series& series, bool even_if_running, uint64_t from_position) {
  Series::Pieces seen;
  bool stopped = false;
  while (!series.pieces.empty()) {
    Piece& piece = series.pieces.back();
    piece.unlink();
    seen.push_front(piece);
    if (piece.position >= from_position) stopped |= stop_any(piece.job, even_if_running);
  }
  series.pieces.swap(seen);
  return stopped;
}

bool Pool::started(Inbox& inbox, uint64_t tag) {
  Lock lock = acquire();
  Job* job = find(inbox, tag);
  return !job || job->is_errand || has_started(lock, *job);
}

void Pool::acknowledge(Inbox& inbox, uint64_t tag, int32_t count) {
  const Lock lock = acquire();
  Job* job = find(inbox, tag);
  const auto items =
      static_cast<uint8_t>(job ? std::clamp<int32_t>(count, 0, job->unacknowledged) : 0);
  if (items == 0) return;
  job->unacknowledged -= items;
  paused_streams_.erase(job);
  resume_stream(*job, items);
}

void Pool::watch(Inbox& inbox, Milestone milestone, uint64_t tag, sched::Client* client) {
  const Lock lock = acquire();
  watches_.push_back({&inbox, tag, milestone, client});
  pump();
}

void Pool::answer_watches() {
  for (auto watch = watches_.begin(); watch != watches_.end();) {
    auto outcome = reached(*watch);
    if (outcome && watch->milestone == Milestone::Closed && trace_) trace_->flush();
    if (outcome) deliver(*watch->inbox, {watch->tag, TP_EVENT_RESULT, std::move(*outcome)});
    watch = outcome ? watches_.erase(watch) : std::next(watch);
  }
}

std::optional<Outcome> Pool::await(Milestone milestone, Nanos timeout) {
  Inbox inbox;
  const AtExit done([&] { leave(inbox, false); });
  watch(inbox, milestone, 0);
  if (!wait_for_event(inbox, timeout)) return std::nullopt;
  return std::move(inbox.events[0].outcome);
}

void Pool::deliver(Inbox& inbox, Event event) {
  inbox.events.push_back(std::move(event));
  notify(inbox);
}

void Pool::deliver_message(Job& job, uint8_t type, Outcome message, uint16_t item) {
  job.unacknowledged += type == TP_EVENT_ITEM;
  if (!job.inbox) return;
  Inbox& inbox = *job.inbox;
  const uint64_t position = job.piece ? job.piece->position + item : 0;
  if (type == TP_EVENT_STDOUT || type == TP_EVENT_STDERR || type == TP_EVENT_LOG)
    return deliver_note(job, {job.tag, type, std::move(message), position});
  if (type == TP_EVENT_PROGRESS) {
    if (inbox.events.size() >= kMostEvents || inbox.progress_bytes >= kMostProgressBytes) return;
    inbox.progress_bytes += message.data.size();
  }
  if (type == TP_EVENT_ITEM && job.unacknowledged == worker::kStreamWindow) {
    paused_streams_[&job] = os::now();
    if (closing_since_ != kNever) alarm_->ring();
  }
  deliver(inbox, {job.tag, type, std::move(message)});
}

void Pool::report(Job& job, Event event) {
  if (!job.inbox) return;
  if (!dropped_lines_.empty()) tell_of_dropped_lines(job);
  Series& series = job.piece->series;
  series.open_items -= event.count;
  if (series.map) return series.map->receive(std::move(event));
  deliver(*job.inbox, std::move(event));
}

void Pool::conclude(Job& job, Outcome outcome) {
  if (!job.inbox) return;
  if (job.piece) {
    report(job, {job.tag, TP_EVENT_OUTCOME, std::move(outcome), job.piece->position, job.items});
  } else {
    if (!dropped_lines_.empty()) tell_of_dropped_lines(job);
    deliver(*job.inbox, {job.tag, TP_EVENT_RESULT, std::move(outcome)});
  }
  detach(job);
}

void Pool::detach(Job& job) {
  if (!job.inbox) return;
  Inbox& inbox = *std::exchange(job.inbox, nullptr);
  if (job.waits_for_room) {
    job.waits_for_room = false;
    --inbox.waiting_for_room;
    notify(inbox);
  }
  if (job.rules->streams) paused_streams_.erase(&job);
  if (!dropped_lines_.empty()) dropped_lines_.erase(&job);
  if (!job.piece) {
    inbox.jobs.erase(job.tag);
    return;
  }
  job.piece->unlink();
  const Series& series = job.piece->series;
  if (!series.map && series.open_items == 0) inbox.series.erase(job.tag);
}

void Pool::set_waits_for_room(Job& job, bool waits) {
  if (!job.inbox || job.waits_for_room == waits) return;
  job.waits_for_room = waits;
  job.inbox->waiting_for_room += waits ? 1 : -1;
  if (waits) return;
  if (job.inbox->serves_clients) return deliver(*job.inbox, {job.tag, kEventAdmitted, {}});
  notify(*job.inbox);
}

void Pool::close(Nanos drain_time) {
  Lock lock = acquire();
  is_closing_ = true;
  for (batch::Map* map : maps_) map->flush(lock);
  closing_since_ = std::min(closing_since_, os::now());
  begin_closing(drain_time);
  alarm_->ring();
}

void Pool::enter(Inbox& inbox) {
  const Lock lock = acquire();
  on_enter(inbox);
}

void Pool::leave_series(Inbox& inbox, uint64_t tag, bool even_if_running) {
  const auto found = inbox.series.find(tag);
  if (found == inbox.series.end()) return;
  const std::shared_ptr<Series> series = found->second;
  if (series->map) series->map->let_go();
  stop_series(*series, even_if_running);
  while (!series->pieces.empty()) detach(series->pieces.front().job);
  inbox.series.erase(tag);
  inbox.errands.remove_if([](const auto& errand) { return !errand->inbox; });
}

void Pool::leave(Inbox& inbox, bool cancel_tasks) {
  const Lock lock = acquire();
  set_on_descriptor(inbox, false);
  std::erase_if(watches_, [&](const Watch& watch) { return watch.inbox == &inbox; });
  if (!listeners_.empty())
    drop_listeners([&](const Listener& listener) { return listener.inbox == &inbox; });
  on_leave(inbox);
  if (!inbox.has_work()) return;
  std::vector<Job*> jobs;
  jobs.reserve(inbox.jobs.size());
  for (const auto& [tag, job] : inbox.jobs) jobs.push_back(job);
  for (Job* job : jobs) detach(*job);
  if (!cancel_tasks) return;
  // Newest first, so that no worker starts a task because the one before it was stopped.
  std::ranges::sort(jobs, std::greater(), &Job::order);
  for (Job* job : jobs) stop_any(*job, true);
  while (!inbox.series.empty()) leave_series(inbox, inbox.series.begin()->first, true);
  pump();
}

}  // namespace polypool
