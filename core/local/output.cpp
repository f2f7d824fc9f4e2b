// What tasks print, cut into lines. It comes through a worker's pipes, or in its messages.
#include "local/local_pool.hpp"
#include "value/json.hpp"

namespace polypool::local {
namespace {

constexpr size_t kLongestLine = 64 << 10;

uint8_t event_of(size_t outlet) { return outlet == 0 ? TP_EVENT_STDOUT : TP_EVENT_STDERR; }

bool continues_a_character(char byte) { return (static_cast<uint8_t>(byte) & 0xc0) == 0x80; }

// Takes it off the front. An overlong one comes in pieces.
std::optional<std::string_view> take_line(std::string_view& text) {
  size_t length = text.substr(0, kLongestLine + 1).find('\n');
  if (length != std::string_view::npos) {
    const std::string_view line = text.substr(0, length);
    text.remove_prefix(length + 1);
    return line.ends_with('\r') ? line.substr(0, length - 1) : line;
  }
  if (text.size() <= kLongestLine) return std::nullopt;
  length = kLongestLine;
  while (length > kLongestLine - 3 && continues_a_character(text[length])) --length;
  const std::string_view piece = text.substr(0, length);
  text.remove_prefix(length);
  return piece;
}

}  // namespace

// False if the worker's courier has no room now.
bool LocalPool::open_outlets(Worker& worker) {
  if (!worker.outlets) {
    worker.outlets = std::make_unique<std::array<Worker::Outlet, 2>>();
    call_supervisor();
  }
  for (size_t index = 0; index < worker.outlets->size(); ++index) {
    os::Fd& writer = (*worker.outlets)[index].pipe.writer;
    if (writer && !worker.link->channel().exchange().give_descriptor(index, writer.get()))
      return false;
    writer = {};
  }
  return true;
}

void LocalPool::watch_outlets(Worker& worker) {
  for (Worker::Outlet& outlet : *worker.outlets) {
    if (outlet.watch || outlet.has_ended) continue;
    outlet.watch.emplace(*supervisor_, outlet.pipe.reader.get(), [this, &worker, &outlet] {
      const Lock lock = acquire();
      read_outlets(worker);
      if (outlet.has_ended) outlet.watch.reset();
    });
  }
}

// A task that prints is alone on its worker. What its subprocesses print after its end is lost.
void LocalPool::read_outlets(Worker& worker) {
  for (size_t index = 0; index < worker.outlets->size(); ++index) {
    Worker::Outlet& outlet = (*worker.outlets)[index];
    const auto bytes = os::read_pipe(outlet.pipe.reader.get());
    outlet.has_ended = !bytes;
    if (!bytes || bytes->empty() || worker.tasks.empty()) continue;
    Job& job = static_cast<Job&>(worker.tasks.front());
    if (job.script().options.output) print(job, event_of(index), *bytes);
  }
}

void LocalPool::print(Job& job, uint8_t event, std::string_view bytes) {
  Job& addressee = addressee_of(job);
  if (!addressee.inbox) return;
  std::string& unfinished = unfinished_lines_[&job][event == TP_EVENT_STDERR];
  unfinished += bytes;
  std::string_view text = unfinished;
  int64_t dropped = 0;
  while (const auto line = take_line(text)) {
    if (is_flooded(addressee)) {
      ++dropped;
    } else {
      deliver_message(addressee, event, {TP_OK, 0, valid_utf8(*line)});
    }
  }
  if (dropped > 0) count_dropped(addressee, dropped);
  unfinished.erase(0, unfinished.size() - text.size());
}

// Gives out all that the job has printed, even without the end of a line.
void LocalPool::finish_printing(Job& job) {
  auto* worker = static_cast<Worker*>(job.place == Job::Place::Worker ? job.worker : nullptr);
  if (worker && worker->outlets) read_outlets(*worker);
  const auto rest = unfinished_lines_.extract(&job);
  for (size_t index = 0; rest && index < rest.mapped().size(); ++index) {
    const std::string& line = rest.mapped()[index];
    if (!line.empty())
      deliver_message(addressee_of(job), event_of(index), {TP_OK, 0, valid_utf8(line)});
  }
}

}  // namespace polypool::local
