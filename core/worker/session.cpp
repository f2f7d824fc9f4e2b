// Taking jobs.
#include "worker/session.hpp"

#include <polypool_worker.h>

#include "batch/list.hpp"
#include "os/process.hpp"
#include "os/socket.hpp"
#include "worker/sources.hpp"

namespace polypool::worker {

using channel::Header;
using std::memory_order_relaxed;

Session::Session(Invitation invitation)
    : Desk(std::make_shared<Heap>(nullptr)),
      bell_(std::move(invitation.bell)),
      channel_(channel::Channel::Side::Far, std::move(invitation.ends), bell_.get(), nullptr) {
  channel_.poll();
  const Header* header = channel_.peek();
  if (!header || header->type != Config::kType)
    throw Error(TP_INVALID, "this worker has joined its pool already");
  const auto config = header->as<Config>();
  concurrency_ = config.concurrency;
  value_limit_ = config.value_limit;
  retire_memory_ = config.retire_memory;
  prints_in_messages_ = !(config.flags & Config::kPrintsToPipes);
  tracks_sources_ = config.flags & Config::kTracksSources;
  if (config.flags & Config::kDrainsOnSigterm)
    os::survive_sigterm(channel_.shared().got_sigterm, channel_.socket());
  config_ = channel_.payload();
  channel_.consume();
  if (config.file_mask >= 0) os::set_file_mask(config.file_mask);
  if (retire_memory_ != INT64_MAX) gauge_.emplace(os::own_pid());
  channel_.on_gone_segment = [this](uint64_t id) {
    if (open_shares_.erase(id) == 0) return;
    forgotten_shares_.push_back(id);
    has_news_of_shares_ = true;
  };
}

int32_t Session::next(int64_t timeout_ms) {
  if (forked()) return TP_NEXT_EXIT;
  int32_t found = look();
  if (found != TP_NEXT_NOTHING) spinner_.served(1);
  if (found != TP_NEXT_NOTHING || timeout_ms == 0) return found;
  const auto finds_something = [&] {
    found = look();
    return found != TP_NEXT_NOTHING;
  };
  if (can_take() && spinner_.spin(finds_something)) return found;
  if (timeout_ms == TP_SPIN) return listen_and_look();

  const Nanos deadline = after(os::now(), from_timeout_ms(timeout_ms));
  while ((found = listen_and_look()) == TP_NEXT_NOTHING && os::wait_readable(socket(), deadline)) {
    if (!os::silence(socket())) return TP_NEXT_EXIT;
    if (finds_something()) break;
  }
  return found;
}

bool Session::can_take() {
  const std::lock_guard lock(mutex_);
  return !is_full();
}

int32_t Session::listen_and_look() {
  {
    const std::lock_guard lock(mutex_);
    channel_.listen(channel::kNotices | (is_full() ? 0U : channel::kFrames));
  }
  const int32_t found = look();
  const std::lock_guard lock(mutex_);
  if (found == TP_NEXT_NOTHING && std::exchange(worked_since_sleep_, false))
    channel_.wake(channel::kDry);
  return found;
}

int32_t Session::look() {
  const std::lock_guard lock(mutex_);
  release_argument();
  const bool was_noticed = heed_notices();
  if (hung_up_ || (running_ == 0 && channel_.shared().quit.load(memory_order_relaxed)))
    return TP_NEXT_EXIT;
  if (was_noticed && running_ > 0) return TP_NEXT_NOTICE;
  if (!batch_.rest.empty() && !is_full() && take_next_item()) return TP_NEXT_JOB;
  return read_frames();
}

// True if there were any.
bool Session::heed_notices() {
  const channel::Layout& shared = channel_.shared();
  const uint32_t notices = shared.notices.load(std::memory_order_acquire);  // pairs with notice()
  if (std::exchange(seen_notices_, notices) == notices) return false;
  const uint32_t roll_call = shared.roll_call.load(memory_order_relaxed);
  if (std::exchange(seen_roll_call_, roll_call) != roll_call) write(Header::of(Here()));
  give_back_memory();
  channel_.flush();
  return true;
}

int32_t Session::read_frames() {
  while (!is_full()) {
    const Header* header = channel_.peek();
    if (!header && channel_.poll()) {
      worked_since_sleep_ = true;
      header = channel_.peek();
    }
    // Only a runner that has asked for a share gets this step, so no older one does.
    if (std::exchange(has_news_of_shares_, false)) return TP_STEP_FORGET;
    if (!header) break;
    if (take(*header)) {
      channel_.stop_listening();
      return TP_NEXT_JOB;
    }
    channel_.consume();
  }
  return TP_NEXT_NOTHING;
}

// True if the frame is a job, and now ours.
bool Session::take(const Header& header) {
  if (header.type == Offer::kType) return take_offer(header.as<Offer>());
  if (header.type == Define::kType) {
    const auto define = header.as<Define>();
    const std::string_view text = channel_.payload();
    Entry& entry = entries_[define.entry];
    entry.path = text.substr(0, define.path_size);
    if (define.has_name) entry.name = text.substr(define.path_size);
  } else if (header.type == Context::kType) {
    context_ = std::make_shared<const std::string>(channel_.payload());
  } else if (header.type == Go::kType) {
    tell_sources();
    write(Header::of(Ready{os::now().count(), os::own_pid()}));
    channel_.flush();
  }
  return false;
}

bool Session::take_offer(const Offer& offer) {
  if (offer.seat >= channel::kSeats) throw channel::Corrupt("a task has no seat");
  if (offer.seat >= jobs_.size()) jobs_.resize(offer.seat + 1);
  Entry& entry = entries_.at(offer.entry);
  if (!channel_.claim()) return false;

  const Nanos now = os::now();
  start(offer, entry, now);
  try {
    claim_.argument = channel_.payload();
    if (offer.flags & Offer::kPrints && !prints_in_messages_) divert_output();
  } catch (const Error& error) {
    end(offer.seat, failure(error));
    return false;
  }
  argument_holder_ = offer.seat;
  if (!(offer.flags & Offer::kBatch)) return true;

  batch_.list = claim_.argument;
  release_argument();
  batch_.offer = offer;
  batch_.entry = &entry;
  batch_.rest = batch_.list;
  batch_.taken = 1;
  batch_.flushed_at = now;
  const batch::Item first = batch::take(batch_.rest);
  claim_.format = first.format;
  claim_.argument = first.bytes;
  return true;
}

bool Session::take_next_item() {
  Offer& offer = batch_.offer;
  auto& claims = seat(offer.seat).items;
  channel::ItemClaims seen = claims.load(memory_order_relaxed);
  const auto next = static_cast<uint16_t>(batch_.taken + 1);
  do {
    if (seen.serial != offer.serial || seen.limit < next) {
      batch_.rest = {};  // the pool has taken the others back
      channel_.flush();
      return false;
    }
  } while (!claims.compare_exchange_weak(seen, {seen.serial, seen.limit, next}));
  batch_.taken = next;
  ++offer.id;
  // For statistics, an item starts when the last one ended. That spares a look at the clock.
  start(offer, *batch_.entry, offer.flags & Offer::kTimed ? os::now() : batch_.last_end);
  const batch::Item item = batch::take(batch_.rest);
  claim_.format = item.format;
  claim_.argument = item.bytes;
  return true;
}

void Session::start(const Offer& offer, const Entry& entry, Nanos now) {
  Running& state = jobs_[offer.seat];
  state = {.active = true, .flags = offer.flags, .entry = offer.entry, .id = offer.id};
  if (offer.flags & Offer::kHasContext) state.context = context_;
  ++running_;
  claim_ = {offer.seat, offer.entry, 0, offer.format, {}};
  if (offer.flags & Offer::kLoadOnly) claim_.flags |= TP_JOB_LOAD_ONLY | TP_JOB_FIRST;
  if (offer.flags & Offer::kStreams) claim_.flags |= TP_JOB_STREAM;
  if (entry.loaded) return start_clock(offer.seat, now);
  claim_.flags |= TP_JOB_FIRST;
  state.claimed = now;
  note_loading();
  if (!tracks_sources_) return;
  note_source(entry.path);
  tell_sources();
}

void Session::divert_output() {
  channel::Exchange& exchange = channel_.exchange();
  if (!diversion_)
    diversion_.emplace(std::array{exchange.take_descriptor(0), exchange.take_descriptor(1)});
  diversion_->begin();
}

// For start_timeout. The pool is not woken for this: it looks while it has tasks.
void Session::note_loading() {
  Nanos earliest = kNever;
  for (const Running& state : jobs_) {
    if (state.active && state.began == 0ns) earliest = std::min(earliest, state.claimed);
  }
  const Nanos since = earliest == kNever ? 0ns : earliest;
  channel_.shared().loading_since.store(since.count(), memory_order_relaxed);
}

void Session::release_argument() {
  if (std::exchange(argument_holder_, std::nullopt)) channel_.consume();
}

const Session::Entry* Session::entry(int32_t number) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(number);
  return found == entries_.end() ? nullptr : &found->second;
}

Session::Running* Session::running(int32_t job) {
  if (forked() || job < 0 || job >= std::ssize(jobs_)) return nullptr;
  return jobs_[job].active ? &jobs_[job] : nullptr;
}

// The pool is not woken for this: it looks when the task could first be overdue.
void Session::start_clock(uint32_t job, Nanos now) {
  jobs_[job].began = now;
  if (jobs_[job].flags & Offer::kTimed)
    seat(job).began.store(now.count(), std::memory_order_release);
}

void Session::begin(int32_t job) {
  const std::lock_guard lock(mutex_);
  const Running* state = running(job);
  if (!state || state->began != 0ns) return;
  entries_.at(state->entry).loaded = true;
  start_clock(job, os::now());
  note_loading();
  tell_sources();
  write(Header::of(Loaded{(state->began - state->claimed).count(), static_cast<uint16_t>(job)}));
}

uint64_t Session::id_of(int32_t job) {
  if (forked()) return 0;
  const std::lock_guard lock(mutex_);
  const Running* state = running(job);
  return state ? state->id : 0;
}

std::string_view Session::context_of(int32_t job) {
  if (forked()) return {};
  const std::lock_guard lock(mutex_);
  const Running* state = running(job);
  return state && state->context ? *state->context : std::string_view();
}

bool Session::cancelled(int32_t job) {
  if (forked() || job < 0 || job >= static_cast<int32_t>(channel::kSeats)) return false;
  return seat(job).stop.load(memory_order_relaxed) != 0;
}

std::shared_ptr<Segment> Session::share(uint64_t id) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Segment> segment = channel_.segment(id);
  if (segment) open_shares_.insert(id);
  return segment;
}

uint64_t Session::forgotten_share() {
  const std::lock_guard lock(mutex_);
  if (forgotten_shares_.empty()) return 0;
  const uint64_t id = forgotten_shares_.back();
  forgotten_shares_.pop_back();
  return id;
}

}  // namespace polypool::worker
