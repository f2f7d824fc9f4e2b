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

bool is_asked_for(const Job& job, uint8_t event) {
  const options::TaskOptions& options = job.script().options;
  switch (event) {
    case TP_EVENT_ITEM: return job.rules->streams && job.unacknowledged < kStreamWindow;
    case TP_EVENT_PROGRESS: return options.progress;
    case TP_EVENT_STDOUT:
    case TP_EVENT_STDERR: return options.output;
    case TP_EVENT_LOG: return options.logs;
    default: return false;
  }
}

Nanos take_load_time(Worker& worker, uint16_t seat, Nanos longest) {
  if (worker.load_times.empty()) return 0ns;
  const auto known = worker.load_times.extract(seat);
  return known ? std::clamp(known.mapped(), 0ns, longest) : 0ns;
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
    kill_for(worker, Reason::Crash, std::string("for corrupting its channel: ") + error.what());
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
    case Ready::kType: return receive_ready(worker, header.as<Ready>());
    case Loaded::kType: {
      const auto loaded = header.as<Loaded>();
      if (loaded.seat != kWarmupSeat) worker.load_times[loaded.seat] = Nanos(loaded.duration);
      return;
    }
    case Source::kType: {
      const Outcome path = take_outcome(worker.link->channel(), TP_OK, 0);
      worker.sources.emplace(path.data.bytes(), header.as<Source>().stamp);
      return;
    }
    default: throw Corrupt("a frame has an unknown type");
  }
}

void LocalPool::receive_ready(Worker& worker, const Ready& ready) {
  if (worker.reported_ready) throw Corrupt("a worker is ready twice");
  worker.link->on_ready();
  worker.reported_ready = true;
  worker.reported_pid = ready.pid;
  worker.ready_at = std::clamp(Nanos(ready.at), worker.started_at, now_ + 1s);
  if (worker.speaks_for_its_kind()) worker.own_kind->start_failure = worker.load_failure;
  if (worker.mold) worker.mold->sources = worker.sources;
  account_for_start(worker);
  call_supervisor();
  scheduler_.ready(worker);
}

// A script that cannot be preloaded fails its own tasks. Without a replay, any could go wrong.
void LocalPool::receive_warmup(Worker& worker, const Outcome& outcome) {
  const Warmup& warmup = worker.link->answered_warmup();
  const std::string record(outcome.status == TP_OK ? "" : outcome.data.bytes());
  if (outcome.status != TP_OK && warmup.is_replay) {
    const std::string message = "a new worker could not replay the broadcast of " +
                                warmup.title.script + ": " +
                                summary(read_error_record(outcome.status, record));
    return kill_unloaded(worker, failure(TP_LOAD_FAILED, message, {.cause = record}));
  }
  if (outcome.status != TP_OK && !worker.load_failure)
    worker.load_failure = {outcome.status, outcome.format, record};
  try {
    worker.link->open();
  } catch (const Error& error) {
    kill_unloaded(worker, failure(error));
  }
}

void LocalPool::receive_message(Worker& worker, const Message& message) {
  require_known(TP_OK, message.format);
  Job& job = worker.link->job_in(message.seat);
  if (!is_asked_for(job, message.event)) throw Corrupt("a task sent more than it was asked for");
  const bool is_item = message.event == TP_EVENT_ITEM;
  Outcome outcome = take_outcome(worker.link->channel(), TP_OK, message.format);
  if (outcome.status != TP_OK) {
    // Lost progress costs nothing, but a stream must not go on without an item.
    if (is_item) scheduler_.stop(job, std::move(outcome));
    return;
  }
  if (message.event == TP_EVENT_STDOUT || message.event == TP_EVENT_STDERR)
    return print(job, message.event, outcome.data.bytes());
  if (is_item) {
    job.claimed = true;
    job.repeatable = false;
  }
  deliver_message(addressee_of(job), message.event, std::move(outcome));
  if (job.unacknowledged == kStreamWindow && is_item) scheduler_.set_paused(job, true);
}

void LocalPool::receive_result(Worker& worker, const Header& header) {
  const auto result = header.as<Result>();
  require_known(result.status, result.format);
  channel::Channel& channel = worker.link->channel();
  if (result.seat == kWarmupSeat)
    return receive_warmup(worker, take_outcome(channel, result.status, result.format));
  Job& job = worker.link->job_in(result.seat);
  if (run_.job != &job) end_run();
  // The worker's clock is ours, but it may have run on since we read it.
  const Nanos latest = now_ + 1s;
  const Nanos began = std::clamp(Nanos(result.began), job.submitted, latest);
  const Nanos run_time = std::clamp(Nanos(result.ended), began, latest) - began;
  const Nanos waited = began - job.submitted;
  const Timing timing{&worker, began, run_time, take_load_time(worker, result.seat, waited)};
  statistics_.ran(job.script().tally, waited, run_time);
  scheduler_.measured(*worker.kind, run_time);

  if (job.items - run_.items > 1) {
    if (topics() & TP_TOPIC_TASKS && !job.ended)
      publish(job, job.order + run_.items, result.status, timing);
    receive_item(job, result, header);
    if (!result.retiring) return;
    end_run();
    return scheduler_.wear_out(worker);
  }
  end_run();
  Outcome outcome = take_outcome(channel, result.status, result.format);
  job.claimed = true;
  if (result.retiring) scheduler_.wear_out(worker);
  if (job.ended && worker.outlets) read_outlets(worker);  // or the next task would get its lines
  worker.link->vacate(job);
  answered_ = {&job, timing};
  scheduler_.finished(job, std::move(outcome));
  answered_.job = nullptr;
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
    statistics_.ended(job.script().tally, outcome.status, items);
    report(job, {job.tag, type, std::move(outcome), piece.position, items});
  }
  piece.position += items;
  piece.done += items;
  scheduler_.progressed(job, items);
}

}  // namespace polypool::local
