#include "local/link.hpp"

#include "batch/list.hpp"

namespace polypool::local {

using namespace worker;
using channel::Corrupt;
using channel::Header;
using channel::ItemClaims;
using std::memory_order_relaxed;

static_assert(sched::kMaxConcurrency + sched::kPrefetch < channel::kSeats);

Link::Link(Kind& kind, const options::Sizing& sizing, channel::Ends ends,
           std::shared_ptr<Heap> heap, std::shared_ptr<Alarm> alarm)
    : channel_(channel::Channel::Side::Near, std::move(ends), -1, std::move(alarm)),
      heap_(std::move(heap)),
      value_limit_(sizing.max_value_size),
      config_(heap_->copy(kind.launch.config)),
      warmups_(kind.warmups()) {
  // Above the hard limit a worker retires too, or the kill could hit its next task.
  const int64_t retire_at = std::min(sizing.retire_memory, sizing.max_memory);
  Config config{.value_limit = value_limit_,
                .retire_memory = kind.launch.thread ? INT64_MAX : retire_at,
                .file_mask = kind.launch.file_mask.value_or(-1),
                .concurrency = static_cast<uint16_t>(kind.concurrency),
                .flags = 0};
  if (kind.prints_to_pipes()) config.flags |= Config::kPrintsToPipes;
  if (kind.launch.tracks_sources) config.flags |= Config::kTracksSources;
  if (kind.launch.drains_on_sigterm) config.flags |= Config::kDrainsOnSigterm;
  if (!channel_.write(Header::of(config), config_, nullptr))
    throw Error(TP_SYSTEM, "cannot send a worker its configuration");
  open();
}

void Link::open() {
  while (written_warmups_ < warmups_.size() && write_warmup(*warmups_[written_warmups_]))
    ++written_warmups_;
  if (!is_open_ && written_warmups_ == warmups_.size())
    is_open_ = channel_.write(Header::of(Go())).has_value();
}

bool Link::write_warmup(const Warmup& warmup) {
  Offer offer{.entry = warmup.entry, .seat = kWarmupSeat, .format = warmup.format};
  if (!warmup.is_replay) offer.flags |= Offer::kLoadOnly;
  if (warmup.context) offer.flags |= Offer::kHasContext;
  return define(warmup.entry, warmup.path, warmup.name) &&
         send_ahead(warmup.shares, warmup.context) &&
         channel_.write(Header::of(offer), warmup.argument, nullptr);
}

const Warmup& Link::answered_warmup() {
  if (answered_warmups_ >= written_warmups_) throw Corrupt("a frame belongs to no task");
  return *warmups_[answered_warmups_++];
}

void Link::on_ready() {
  if (!is_open_) throw Corrupt("a worker is ready too early");
  config_ = {};
  warmups_.clear();
  written_warmups_ = 0;
}

Nanos Link::loading_since() const {
  const Nanos since(channel_.shared().loading_since.load(memory_order_relaxed));
  return since <= 0ns ? kNever : since;
}

bool Link::send_ahead(const Segments& shares, const options::Context& context) {
  for (const auto& share : shares) {
    if (!channel_.introduce(*share)) return false;
  }
  if (!context || context == context_) return true;
  if (!channel_.write(Header::of(Context()), *context)) return false;
  context_ = context;
  return true;
}

bool Link::define(uint32_t entry, const std::string& path, const std::optional<std::string>& name) {
  if (entry >= defined_.size()) defined_.resize(entry + 1);
  if (defined_[entry]) return true;
  const Define frame{entry, static_cast<uint32_t>(path.size()), name.has_value()};
  Payload names = heap_->copy(path + name.value_or(""));
  if (!channel_.write(Header::of(frame), names, nullptr)) return false;
  if (names.block()) long_names_.push_back(std::move(names));
  defined_[entry] = true;
  return true;
}

// The next free one, which it leaves on the list.
uint16_t Link::prepare_seat() {
  if (free_seats_.empty()) {
    free_seats_.reserve(seats_.size());
    seats_.push_back(nullptr);
    free_seats_.push_back(static_cast<uint16_t>(seats_.size() - 1));
  }
  // Storing only when needed leaves the cache line with the worker.
  channel::Seat& seat = channel_.shared().seats[free_seats_.back()];
  for (auto* word : {&seat.stop, &seat.acked}) {
    if (word->load(memory_order_relaxed) != 0) word->store(0, memory_order_relaxed);
  }
  return free_seats_.back();
}

bool Link::offer(Job& job) {
  const Script& script = job.script();
  const Brief& brief = *job.brief;
  Offer offer{.id = job.order, .entry = static_cast<uint32_t>(script.number), .format = job.format};
  if (!is_open_ || !define(offer.entry, script.path, script.options.name) ||
      !send_ahead(brief.shares, brief.context)) {
    return false;
  }
  offer.seat = job.seat = prepare_seat();
  if (job.rules->timeout != kNever) offer.flags |= Offer::kTimed;
  if (job.rules->streams) offer.flags |= Offer::kStreams;
  if (script.options.progress) offer.flags |= Offer::kReports;
  if (script.options.output) offer.flags |= Offer::kPrints;
  if (script.options.logs) offer.flags |= Offer::kLogs;
  if (brief.context) offer.flags |= Offer::kHasContext;
  const auto position = write_offer(job, offer);
  if (!position) return false;
  free_seats_.pop_back();
  seats_[job.seat] = &job;
  job.frame = *position;
  return true;
}

// The job keeps a large argument for as long as it is on this worker, so there is no loan.
std::optional<uint64_t> Link::write_offer(Job& job, Offer offer) {
  if (!job.is_list()) return channel_.write(Header::of(offer), job.argument, nullptr);
  std::string_view list = job.argument.bytes();
  if (job.items == 1) {
    const batch::Item item = batch::take(list);
    offer.format = item.format;
    job.piece->serial = 0;  // it may have been a batch on a worker that died
    return channel_.write(Header::of(offer), item.bytes);
  }
  serials_ = serials_ % UINT32_MAX + 1;
  offer.serial = serials_;
  offer.flags |= Offer::kBatch;
  seat_of(job).items.store({offer.serial, job.items, 1}, memory_order_relaxed);
  const auto position = channel_.write(Header::of(offer), list);
  if (!position) return std::nullopt;
  job.piece->serial = offer.serial;
  ++batches_;
  return position;
}

bool Link::take_back(Job& job) {
  const bool is_batch = job.piece && job.piece->serial != 0;
  const bool is_begun = is_batch && job.piece->done > 0;
  if (!(is_begun ? limit_batch(job, 0) == 0 : channel_.take_back(job.frame))) return false;
  vacate(job);
  return true;
}

bool Link::has_claimed(const Job& job) const {
  if (!job.piece || job.piece->done == 0) return !channel_.on_offer(job.frame);
  return seat_of(job).items.load(memory_order_relaxed).claimed > job.piece->done;
}

Nanos Link::started_at(const Job& job) const {
  const Nanos began(
      seat_of(job).began.load(std::memory_order_acquire));  // pairs with start_clock()
  return began == 0ns ? kNever : std::max(began, job.submitted);
}

uint16_t Link::limit_batch(const Job& job, uint16_t keep) {
  const uint16_t done = job.piece->done;
  auto& claims = seat_of(job).items;
  ItemClaims seen = claims.load(memory_order_relaxed);
  // An honest worker makes this fail once for each item at most.
  for (int attempt = 0; attempt <= job.items; ++attempt) {
    const auto left = static_cast<uint16_t>(std::clamp<int>(seen.claimed - done, keep, job.items));
    // A job that stays whole keeps its limit, or it would be cut without a word.
    if (left == job.items || (keep == 0 && left > 0)) break;
    const auto limit = static_cast<uint16_t>(done + left);
    if (claims.compare_exchange_strong(seen, {seen.serial, limit, seen.claimed})) return left;
  }
  return job.items;
}

void Link::vacate(Job& job) {
  seats_[job.seat] = nullptr;
  free_seats_.push_back(job.seat);
  if (!job.piece || std::exchange(job.piece->serial, 0) == 0) return;
  --batches_;
}

void Link::notice() {
  channel_.shared().notices.fetch_add(1, std::memory_order_release);  // pairs with heed_notices()
  channel_.wake(channel::kNotices);
}

void Link::ask_to_stop(const Job& job) {
  seat_of(job).stop.store(1, memory_order_relaxed);
  notice();
}

void Link::resume_stream(const Job& job, uint8_t count) {
  seat_of(job).acked.fetch_add(count, memory_order_relaxed);
  notice();
}

void Link::call_roll() {
  channel_.shared().roll_call.fetch_add(1, memory_order_relaxed);
  notice();
}

void Link::ask_to_quit() {
  channel_.shared().quit.store(1, memory_order_relaxed);
  notice();
}

const Header* Link::next_frame() {
  const Header* header = channel_.peek();
  if (header && header->size > std::max(value_limit_, kErrorAllowance))
    throw Corrupt("a frame is too large");
  return header;
}

Job& Link::job_in(uint16_t seat) const {
  if (seat >= seats_.size() || !seats_[seat]) throw Corrupt("a frame belongs to no task");
  return *seats_[seat];
}

}  // namespace polypool::local
