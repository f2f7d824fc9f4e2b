#include "local/link.hpp"

namespace polypool::local {

using namespace worker;
using channel::Corrupt;
using channel::Header;

static_assert(sched::kMaxConcurrency + sched::kPrefetch < channel::kSeats);

Link::Link(Kind& kind, const options::Sizing& sizing, os::Fd socket)
    : channel_(channel::Channel::Side::Near, channel::Channel::create_memory(), std::move(socket)),
      value_limit_(sizing.max_value_size) {
  // Above the hard limit a worker retires too, or the kill could hit its next task.
  const int64_t retire_at = std::min(sizing.retire_memory, sizing.max_memory);
  const Header config{.type = kConfig,
                      .entry = static_cast<uint32_t>(kind.concurrency),
                      .first = static_cast<uint64_t>(value_limit_),
                      .second = static_cast<uint64_t>(kind.launch.thread ? INT64_MAX : retire_at)};
  bool fits = channel_.write(config, kind.launch.config).has_value();
  for (const std::string& path : kind.launch.preload) {
    const uint32_t entry = kind.entry_for(path, std::nullopt);
    fits = fits && define(entry, path, std::nullopt) &&
           channel_.write({.type = kPreload, .entry = entry, .seat = kPreloadSeat});
  }
  if (!fits || !channel_.write({.type = kGo}))
    throw Error(TP_LOAD_FAILED, "too many scripts to preload");
}

bool Link::define(uint32_t entry, const std::string& path, const std::optional<std::string>& name) {
  if (entry >= defined_.size()) defined_.resize(entry + 1);
  if (defined_[entry]) return true;
  const Header header{.type = kDefine,
                      .flags = static_cast<uint8_t>(name ? kNamed : 0),
                      .entry = entry,
                      .first = path.size()};
  return defined_[entry] = channel_.write(header, path + name.value_or("")).has_value();
}

bool Link::offer(Job& job) {
  const Script& script = *job.script;
  const auto entry = static_cast<uint32_t>(script.number);
  if (!define(entry, script.path, script.options.name)) return false;
  if (free_seats_.empty()) {
    free_seats_.reserve(seats_.size());
    seats_.push_back(nullptr);
    free_seats_.push_back(static_cast<uint16_t>(seats_.size() - 1));
  }
  const uint16_t number = free_seats_.back();
  // Storing only when needed leaves the cache line with the worker.
  channel::Seat& seat = channel_.shared().seats[number];
  for (auto* word : {&seat.stop, &seat.acked}) {
    if (word->load(std::memory_order_relaxed) != 0) word->store(0, std::memory_order_relaxed);
  }
  const auto flags = static_cast<uint8_t>((job.rules->timeout != kNever ? kTimed : 0) |
                                          (script.options.stream ? kStreams : 0) |
                                          (script.options.progress ? kReports : 0));
  const auto position = channel_.write(
      {.type = kTask, .format = job.format, .flags = flags, .entry = entry, .seat = number},
      job.payload());
  if (!position) return false;
  free_seats_.pop_back();
  seats_[number] = &job;
  job.seat = number;
  job.position = *position;
  return true;
}

bool Link::take_back(Job& job) {
  if (!channel_.take_back(job.position)) return false;
  vacate(job);
  return true;
}

void Link::vacate(Job& job) {
  seats_[job.seat] = nullptr;
  free_seats_.push_back(job.seat);
}

void Link::notice() {
  channel_.shared().notices.fetch_add(1, std::memory_order_release);  // pairs with Session::look()
  channel_.wake(channel::kNotices);
}

void Link::ask_to_stop(const Job& job) {
  channel_.shared().seats[job.seat].stop.store(1, std::memory_order_relaxed);
  notice();
}

void Link::resume_stream(const Job& job, uint16_t count) {
  channel_.shared().seats[job.seat].acked.fetch_add(count, std::memory_order_relaxed);
  notice();
}

void Link::ask_to_quit() {
  channel_.shared().quit.store(1, std::memory_order_relaxed);
  notice();
}

const Header* Link::next_frame() {
  const Header* header = channel_.peek();
  if (!header) return nullptr;
  if (header->type < kReady || header->type > kLastWords)
    throw Corrupt("a frame has an unknown type");
  if (!is_result_status(header->status) || header->format == TP_FORMAT_JSON) {
    throw Corrupt("a frame has an unknown status or format");
  }
  if (header->size > std::max(value_limit_, kErrorAllowance)) throw Corrupt("a frame is too large");
  return header;
}

Job& Link::job_in(const Header& header) const {
  if (header.seat >= seats_.size() || !seats_[header.seat])
    throw Corrupt("a frame belongs to no task");
  return *seats_[header.seat];
}

}  // namespace polypool::local
