// What a shared pool's server sends.
#include "base/status.hpp"
#include "shared/remote_pool.hpp"

namespace polypool::shared {

using channel::Corrupt;
using channel::Header;

bool RemotePool::has_news() { return connection_ && connection_->wire->poll(); }

void RemotePool::pump() {
  try {
    if (connection_) exchange_frames(*connection_->wire);
  } catch (const Corrupt& error) {
    disconnect(std::string("does not keep to the protocol: ") + error.what());
  } catch (const Error& error) {
    disconnect(failure(error));
  }
  if (closing_ && jobs_.empty()) disconnect("was closed by this client");
  if (!watches_.empty()) answer_watches();
}

void RemotePool::exchange_frames(Wire& wire) {
  for (uint32_t armed = 0;;) {
    has_heard_ |= wire.poll();
    while (const Header* header = wire.peek()) {
      receive(wire, *header);
      wire.consume();
    }
    tend_maps();
    wire.push();
    const uint32_t bits = (wake_ups_wanted() | wire.wants()) & ~armed;
    armed |= bits;
    if (bits == 0 || !wire.listen(bits)) break;
  }
}

void RemotePool::receive(Wire& wire, const Header& header) {
  const auto take = [&](uint8_t status, uint8_t format) {
    if (!is_status(status)) throw Corrupt("a frame has an unknown status");
    return take_outcome(wire, status, format);
  };
  if (header.type == News::kType) {
    const auto news = header.as<News>();
    receive_news(news, take(news.status, news.format));
  } else if (header.type == Reply::kType) {
    const auto reply = header.as<Reply>();
    Outcome outcome = take(reply.status, 0);
    if (auto asker = requests_.extract(reply.request))
      deliver(*asker.mapped(), {0, TP_EVENT_RESULT, std::move(outcome)});
  } else if (header.type == Welcome::kType) {
    sizing_ = read_welcome(take(header.as<Welcome>().status, 0));
  } else {
    throw Corrupt("a frame has an unknown type");
  }
}

void RemotePool::receive_news(const News& news, Outcome outcome) {
  if (news.number == kReadyNumber) {
    if (news.type != TP_EVENT_RESULT) return receive_topic(news.type, outcome);
    ready_ = std::move(outcome);
    return;
  }
  const auto found = jobs_.find(news.number);
  if (found == jobs_.end()) {
    // Unless it is an answer, its task was cancelled here.
    if (awaited_.contains(news.number)) awaited_[news.number] = std::move(outcome);
    return;
  }
  Job& job = *found->second;
  switch (news.type) {
    case kEventWaiting:
    case kEventAdmitted: return set_waits_for_room(job, news.type == kEventWaiting);
    case TP_EVENT_OUTCOME:
    case TP_EVENT_RESULTS: return receive_items(job, news, std::move(outcome));
    case TP_EVENT_RESULT:
      if (job.is_list()) return end_job(news.number, outcome);
      if (hand_back(news.number, outcome)) return;
      conclude(job, std::move(outcome));
      jobs_.erase(found);
      return;
    default: break;
  }
  if (outcome.status == TP_OK)
    return deliver_message(job, news.type, std::move(outcome), news.position);
  if (news.type == TP_EVENT_ITEM || news.type == TP_EVENT_REPLY) stop(job, true, outcome);
}

void RemotePool::receive_topic(uint8_t type, const Outcome& outcome) {
  if (outcome.status != TP_OK) return;
  const std::string payload(outcome.data.bytes());
  if (type != TP_EVENT_TASKS) return publish_worker(type, payload, {});
  read_task_records(payload, [&](const Title& title, const TaskRecord& record) {
    publish_task(nullptr, title, record);
  });
}

void RemotePool::receive_items(Job& job, const News& news, Outcome outcome) {
  const size_t end = news.position + news.count;
  if (!job.is_list() || news.count == 0 || end > job.piece->reported.size())
    throw Corrupt("an outcome belongs to no item");
  std::vector<bool>& reported = job.piece->reported;
  std::fill_n(reported.begin() + news.position, news.count, true);
  job.items -= std::min(job.items, news.count);
  const uint8_t type = outcome.status == TP_OK ? news.type : uint8_t{TP_EVENT_OUTCOME};
  report(job, {job.tag, type, std::move(outcome), job.piece->position + news.position, news.count});
  if (job.items > 0) return;
  detach(job);
  jobs_.erase(news.number);
}

// Makes an errand of the task, if that is what the refusal asks for.
std::optional<tp_status> RemotePool::hand_back(uint64_t number, const Outcome& refusal) {
  if (refusal.status != TP_OVERLOADED || jobs_.at(number)->manner != Manner::Post)
    return std::nullopt;
  if (read_error_record(refusal.status, refusal.data.bytes()).type != kCallerRun)
    return std::nullopt;
  return make_errand(std::move(jobs_.extract(number).mapped()));
}

}  // namespace polypool::shared
