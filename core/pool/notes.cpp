// Lines, logs, and the events that listeners get. No task waits for these to be read, so beyond a
// bound they are dropped.
#include <charconv>

#include "pool/pool.hpp"

namespace polypool {
namespace {

constexpr size_t kMostNoteBytes = 16 << 20;
// So that it stays a small payload.
constexpr size_t kLargestTasksEvent = 32 << 10;
constexpr std::string_view kNoticeStart = "polypool: dropped ";

// A shared pool's client may have to drop its server's notice too.
int64_t lines_in(const Event& note) {
  const std::string_view text = note.outcome.data.bytes();
  uint32_t lines = 1;
  if (note.type == TP_EVENT_STDERR && text.starts_with(kNoticeStart))
    std::from_chars(text.data() + kNoticeStart.size(), text.data() + text.size(), lines);
  return lines;
}

size_t weight_of(const Event& note) { return sizeof note + note.outcome.data.size(); }

bool has_room_for(const Event& event, uint64_t tag, const Title& title) {
  const std::string_view payload = event.outcome.data.bytes();
  return event.type == TP_EVENT_TASKS && event.tag == tag && payload.size() < kLargestTasksEvent &&
         has_heading(payload, title);
}

}  // namespace

bool Pool::is_flooded(const Job& job) {
  return job.inbox->note_bytes >= kMostNoteBytes || (job.client && job.client->held);
}

void Pool::deliver_note(Job& job, Event note) {
  if (is_flooded(job)) return count_dropped(job, lines_in(note));
  if (!dropped_lines_.empty()) tell_of_dropped_lines(job);
  job.inbox->note_bytes += weight_of(note);
  deliver(*job.inbox, std::move(note));
}

void Pool::tell_of_dropped_lines(Job& job) {
  const auto dropped = dropped_lines_.extract(&job);
  if (!dropped) return;
  const std::string notice = std::string(kNoticeStart) + std::to_string(dropped.mapped()) +
                             " lines that came faster than they were read";
  const uint64_t position = job.piece ? job.piece->position : 0;
  deliver(*job.inbox, {job.tag, TP_EVENT_STDERR, {TP_OK, 0, notice}, position});
}

void Pool::listen(Inbox& inbox, uint32_t topics, uint64_t tag, sched::Client* client) {
  const Lock lock = acquire();
  pump();  // what has happened already is no news
  std::erase_if(listeners_, [&](const Listener& listener) {
    return listener.inbox == &inbox && listener.client == client;
  });
  if (topics != 0) listeners_.push_back({&inbox, tag, topics, client});
  update_topics();
  pump();
}

void Pool::drop_listeners(const std::function<bool(const Listener&)>& leaves) {
  std::erase_if(listeners_, leaves);
  update_topics();
}

void Pool::update_topics() {
  uint32_t wanted = trace_ ? TP_TOPIC_TASKS | TP_TOPIC_WORKERS : 0;
  for (const Listener& listener : listeners_) wanted |= listener.topics;
  if (std::exchange(topics_, wanted) != wanted) on_new_topics();
}

void Pool::publish_task(const sched::Client* client, const Title& title, const TaskRecord& record) {
  if (trace_) trace_->add_task(title, record);
  for (Listener& listener : listeners_) {
    Inbox& inbox = *listener.inbox;
    const bool is_its_own = !listener.client || listener.client == client;
    if (!(listener.topics & TP_TOPIC_TASKS) || !is_its_own || inbox.note_bytes >= kMostNoteBytes)
      continue;
    if (listener.open_event >= inbox.events.size() ||
        !has_room_for(inbox.events[listener.open_event], listener.tag, title)) {
      listener.open_event = inbox.events.size();
      deliver(inbox, {listener.tag, TP_EVENT_TASKS, {TP_OK, 0, heading_of(title)}});
      inbox.note_bytes += weight_of(inbox.events.back());
    }
    inbox.events[listener.open_event].outcome.data.append(record.bytes());
    inbox.note_bytes += sizeof record;
  }
}

void Pool::publish_worker(uint8_t type, const std::string& facts,
                          const std::function<bool(const sched::Client&)>& concerns) {
  if (trace_) trace_->add_worker_event(type, facts);
  for (const Listener& listener : listeners_) {
    Inbox& inbox = *listener.inbox;
    if (!(listener.topics & TP_TOPIC_WORKERS) || inbox.note_bytes >= kMostNoteBytes) continue;
    if (listener.client && !concerns(*listener.client)) continue;
    deliver(inbox, {listener.tag, type, {TP_OK, TP_FORMAT_MSGPACK, facts}});
    inbox.note_bytes += weight_of(inbox.events.back());
  }
}

void Pool::flush_trace() {
  const Lock lock = acquire();
  if (trace_) trace_->flush();
}

}  // namespace polypool
