// Tasks in, events out. waiting.cpp has the ways to wait for them.
#include "pool/pool.hpp"

#include <algorithm>

#include "base/at_exit.hpp"
#include "value/json.hpp"
#include "value/size.hpp"

namespace polypool {
namespace {

// Beyond this many undelivered events, progress is dropped: nothing else bounds it.
constexpr size_t kMostEvents = 1 << 16;

Job* find(Inbox& inbox, uint64_t tag) {
  const auto found = inbox.jobs.find(tag);
  return found == inbox.jobs.end() ? nullptr : found->second;
}

}  // namespace

Outcome Pool::cancelled() { return failure(TP_CANCELLED, "the task was cancelled"); }

Error Pool::closed_error() { return {TP_CLOSED, "the pool is closed"}; }

tp_status Pool::submit(Inbox& inbox, std::shared_ptr<const Script> script, uint64_t tag,
                       int32_t format, std::string_view data) {
  if (format < 0 || format > UINT8_MAX)
    throw Error(TP_INVALID, "unknown format " + std::to_string(format));
  require_size("arg", data.size(), sizing().max_value_size);
  auto job = std::make_unique<Job>();
  const bool is_json = format == TP_FORMAT_JSON;
  job->argument = is_json ? json_to_msgpack(data, "arg") : room_for(data.size());
  job->borrowed = is_json ? nullptr : &data;
  require_size("arg", job->argument.size(), sizing().max_value_size);
  job->format = is_json ? TP_FORMAT_MSGPACK : format;
  job->script = std::move(script);
  job->inbox = &inbox;
  job->tag = tag;

  Lock lock = acquire();
  if (!inbox.jobs.emplace(tag, job.get()).second) {
    throw Error(TP_INVALID, "the tag " + std::to_string(tag) + " belongs to a pending task");
  }
  if (inbox.polls) set_on_descriptor(inbox, false);
  try {
    const tp_status status = accept(lock, std::move(job));
    if (Job* accepted = find(inbox, tag)) accepted->keep_argument();
    return status;
  } catch (const std::exception&) {
    inbox.jobs.erase(tag);
    throw;
  }
}

bool Pool::cancel(Inbox& inbox, uint64_t tag, bool even_if_running) {
  Lock lock = acquire();
  pump();
  Job* job = find(inbox, tag);
  const bool stopped = job && stop(lock, *job, even_if_running);
  pump();
  return stopped;
}

bool Pool::started(Inbox& inbox, uint64_t tag) {
  Lock lock = acquire();
  Job* job = find(inbox, tag);
  return !job || has_started(lock, *job);
}

void Pool::acknowledge(Inbox& inbox, uint64_t tag, int32_t count) {
  const Lock lock = acquire();
  Job* job = find(inbox, tag);
  if (!job) return;
  const auto items = static_cast<uint16_t>(std::clamp<int32_t>(count, 0, job->unacknowledged));
  job->unacknowledged -= items;
  resume_stream(*job, items);
}

void Pool::watch(Inbox& inbox, Milestone milestone, uint64_t tag, sched::Client* client) {
  const Lock lock = acquire();
  watches_.push_back({&inbox, tag, milestone, client});
  pump();
}

void Pool::answer_watches() {
  std::erase_if(watches_, [&](const Watch& watch) {
    auto outcome = reached(watch);
    if (!outcome) return false;
    deliver(*watch.inbox, {watch.tag, TP_EVENT_RESULT, std::move(*outcome)});
    return true;
  });
}

std::optional<Outcome> Pool::await(Milestone milestone, Nanos timeout) {
  Inbox inbox;
  const AtExit done([&] { leave(inbox, false); });
  watch(inbox, milestone, 0);
  if (!wait_for_event(inbox, timeout)) return std::nullopt;
  return std::move(inbox.events[0].outcome);
}

void Pool::deliver(Inbox& inbox, Event event) {
  if (event.type == TP_EVENT_PROGRESS && inbox.events.size() >= kMostEvents) return;
  inbox.events.push_back(std::move(event));
  notify(inbox);
}

void Pool::conclude(Job& job, Outcome outcome) {
  if (!job.inbox) return;
  deliver(*job.inbox, {job.tag, TP_EVENT_RESULT, std::move(outcome)});
  job.inbox->waiting_for_room -= std::exchange(job.waits_for_room, false);
  std::exchange(job.inbox, nullptr)->jobs.erase(job.tag);
}

void Pool::set_waits_for_room(Job& job, bool waits) {
  if (!job.inbox || std::exchange(job.waits_for_room, waits) == waits) return;
  job.inbox->waiting_for_room += waits ? 1 : -1;
  if (waits) return;
  if (job.inbox->serves_clients) return deliver(*job.inbox, {job.tag, kEventAdmitted, {}});
  notify(*job.inbox);
}

void Pool::enter(Inbox& inbox) {
  const Lock lock = acquire();
  on_enter(inbox);
}

void Pool::leave(Inbox& inbox, bool cancel_tasks) {
  Lock lock = acquire();
  set_on_descriptor(inbox, false);
  std::erase_if(watches_, [&](const Watch& watch) { return watch.inbox == &inbox; });
  on_leave(inbox);
  if (inbox.jobs.empty()) return;
  for (const auto& [tag, job] : inbox.jobs) job->inbox = nullptr;
  if (!cancel_tasks) return;
  std::vector<Job*> jobs;
  jobs.reserve(inbox.jobs.size());
  for (const auto& [tag, job] : inbox.jobs) jobs.push_back(job);
  // Newest first, so that no worker starts a task because the one before it was stopped.
  std::ranges::sort(jobs, std::greater(), &Job::order);
  for (Job* job : jobs) stop(lock, *job, true);
  pump();
}

}  // namespace polypool
