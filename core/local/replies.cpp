// What workers send.
#include "base/at_exit.hpp"
#include "batch/list.hpp"
#include "local/local_pool.hpp"

namespace polypool::local {
namespace {

using namespace worker;
using channel::Corrupt;
using channel::Header;

// A run stays a small payload, with room for one more result of the largest size that joins it.
constexpr size_t kLargestInRun = 8 << 10;
constexpr size_t kLargestRun = 32 << 10;

void require_known(uint8_t status, uint8_t format) {
  if (!is_result_status(status) || format == TP_FORMAT_JSON)
    throw Corrupt("a frame has an unknown status or format");
}

}  // namespace

// True if there was anything.
bool LocalPool::collect(Worker& worker) {
  if (worker.corrupt) return false;
  worker.refused_offer = false;
  Link& link = *worker.link;
  if (!link.channel().poll()) return false;
  touch(worker);
  try {
    const AtExit whatever_happens([&] { end_run(); });
    while (const Header* header = link.next_frame()) {
      receive(worker, *header);
      link.channel().consume();
    }
  } catch (const Corrupt& error) {
    worker.corrupt = true;
    kill_for(worker, std::string("for corrupting its channel: ") + error.what());
  }
  if (worker.tidy_at == kNever && link.holds_memory()) {
    worker.tidy_at = now_ + Heap::kTrimAfter;
    look_at_memory_by(worker.tidy_at);
  }
  return true;
}

void LocalPool::receive(Worker& worker, const Header& header) {
  if (header.type == Result::kType) return receive_result(worker, header);
  end_run();
  switch (header.type) {
    case Message::kType: return receive_message(worker, header.as<Message>());
    case LastWords::kType:
      worker.last_words = take_outcome(worker.link->channel(), TP_OK, 0).data.bytes();
      return;
    case Here::kType: worker.owes_frame = false; return scheduler_.answered(worker);
    case Interruptible::kType:
      worker.interrupt_signal = header.as<Interruptible>().signal;
      worker.interruptible = !worker.own_kind->launch.thread;
      return;
    case Ready::kType:
      worker.reported_ready = true;
      worker.own_kind->start_failure = worker.load_failure;
      worker.link->on_ready();
      call_supervisor();
      return scheduler_.ready(worker);
    default: throw Corrupt("a frame has an unknown type");
  }
}

void LocalPool::receive_message(Worker& worker, const Message& message) {
  require_known(TP_OK, message.format);
  Job& job = worker.link->job_in(message.seat);
  const bool is_asked_for = message.is_item
                                ? job.rules->streams && job.unacknowledged < kStreamWindow
                                : job.script().options.progress;
  if (!is_asked_for) throw Corrupt("a task sent more than it was asked for");
  Outcome outcome = take_outcome(worker.link->channel(), TP_OK, message.format);
  if (outcome.status != TP_OK) {
    // Lost progress costs nothing, but a stream must not go on without an item.
    if (message.is_item) scheduler_.stop(job, std::move(outcome));
    return;
  }
  if (message.is_item) {
    job.claimed = true;
    job.repeatable = false;
  }
  deliver_message(job, message.is_item, std::move(outcome));
  if (job.unacknowledged == kStreamWindow && message.is_item) scheduler_.set_paused(job, true);
}

void LocalPool::receive_result(Worker& worker, const Header& header) {
  const auto result = header.as<Result>();
  require_known(result.status, result.format);
  channel::Channel& channel = worker.link->channel();
  if (result.seat == kPreloadSeat) {
    const Outcome outcome = take_outcome(channel, result.status, result.format);
    if (outcome.status != TP_OK && !worker.load_failure)
      worker.load_failure = {outcome.status, outcome.format, std::string(outcome.data.bytes())};
    return;
  }
  Job& job = worker.link->job_in(result.seat);
  if (run_.job != &job) end_run();
  // The worker's clock is ours, but it may have run on since we read it.
  const Nanos latest = now_ + 1s;
  const Nanos began = std::clamp(Nanos(result.began), job.submitted, latest);
  const Nanos run_time = std::clamp(Nanos(result.ended), began, latest) - began;
  statistics_.ran(began - job.submitted, run_time);
  scheduler_.measured(*worker.kind, run_time);

  if (job.items - run_.items > 1) {
    receive_item(job, result, header);
    if (!result.retiring) return;
    end_run();
    return scheduler_.wear_out(worker);
  }
  end_run();
  Outcome outcome = take_outcome(channel, result.status, result.format);
  job.claimed = true;
  if (result.retiring) scheduler_.wear_out(worker);
  worker.link->vacate(job);
  scheduler_.finished(job, std::move(outcome));
}

// Of a batch, and not its last.
void LocalPool::receive_item(Job& job, const Result& result, const Header& header) {
  channel::Channel& channel = static_cast<Worker*>(job.worker)->link->channel();
  if (result.status != TP_OK || header.by_reference || header.size > kLargestInRun) {
    end_run();
    return pass_items(job, TP_EVENT_OUTCOME, take_outcome(channel, result.status, result.format),
                      1);
  }
  run_.job = &job;
  batch::append(run_.list, {result.format, channel.payload()});
  ++run_.items;
  if (run_.list.size() >= kLargestRun) end_run();
}

void LocalPool::end_run() {
  if (!run_.job) return;
  Job& job = *std::exchange(run_.job, nullptr);
  Outcome results{TP_OK, 0, run_.list};
  run_.list.clear();
  pass_items(job, TP_EVENT_RESULTS, std::move(results), std::exchange(run_.items, 0));
}

void LocalPool::pass_items(Job& job, uint8_t type, Outcome outcome, uint16_t items) {
  Piece& piece = *job.piece;
  if (!job.ended) {
    statistics_.ended(outcome.status, items);
    report(job, {job.tag, type, std::move(outcome), piece.position, items});
  }
  piece.position += items;
  piece.done += items;
  scheduler_.progressed(job, items);
}

}  // namespace polypool::local
