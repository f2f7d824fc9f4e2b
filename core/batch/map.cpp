#include "batch/map.hpp"

#include <algorithm>

namespace polypool::batch {
namespace {

constexpr size_t kLargestItem = 8 << 10;
constexpr size_t kLargestList = 32 << 10;
constexpr int64_t kFirstBatch = 16;

// Every later item would get the same.
bool ends_a_map(tp_status status) { return status == TP_CLOSED || status == TP_INVALID; }

int64_t weight_of(const Event& event) {
  constexpr int64_t kUpkeep = 160;
  return kUpkeep + static_cast<int64_t>(event.outcome.data.size());
}

// Several batches must fit in a window, or its caller and its workers would take turns.
int64_t largest_batch_for(int64_t window) {
  return window > 0 ? std::clamp<int64_t>(window / 4, 1, kMostItems) : kMostItems;
}

}  // namespace

Map::Map(std::shared_ptr<Pool> pool, Inbox& inbox, uint64_t tag, std::shared_ptr<const Brief> brief,
         const Settings& settings)
    : pool_(std::move(pool)),
      tag_(tag),
      brief_(std::move(brief)),
      settings_(settings),
      largest_item_(std::min<size_t>(kLargestItem, pool_->sizing().max_value_size)),
      // A policy judges each item by itself, and an errand is one item.
      makes_batches_(can_be_batched(*brief_) && !pool_->sizing().has_policy() &&
                     !pool_->runs_inline(inbox, *brief_)),
      largest_batch_(largest_batch_for(settings.window)),
      batch_size_(std::min(settings.batch > 0 ? settings.batch : kFirstBatch, largest_batch_)),
      inbox_(&inbox),
      home_(&inbox),
      series_(std::make_shared<Series>()),
      window_(pool_->sizing()) {
  if (brief_->rules.streams) throw Error(TP_INVALID, "the items of a map cannot be streams");
  if (brief_->script->options.broadcast)
    throw Error(TP_INVALID, "the items of a map cannot be broadcasts");
  series_->map = this;
  const Pool::Lock lock = pool_->acquire();
  pool_->require_free_tag(inbox, tag);
  pool_->maps_.reserve(pool_->maps_.size() + 1);
  inbox.series[tag] = series_;
  pool_->maps_.push_back(this);
}

int64_t Map::room(int64_t given) {
  const Pool::Lock lock = pool_->acquire();
  given_ += given;
  if (!takes_items_) return -1;
  std::unique_lock open_lock(open_mutex_);
  const auto ahead = static_cast<int64_t>(submitted_ + open_.items - given_);
  open_lock.unlock();
  if (settings_.window > 0) return std::max<int64_t>(0, settings_.window - ahead);

  window_.note_given(given, os::now());
  awaits_room_ = true;
  if (early_bytes_ >= Window::kMostBytes) return 0;
  return std::max<int64_t>(0, window_.items() - (ahead - early_items_));
}

void Map::require_open() {
  const Pool::Lock lock = pool_->acquire();
  if (takes_items_ && pool_->is_closing_) {
    refusal_ = failure(Pool::closed_error());
    takes_items_ = false;
    finish_if_done();
  }
  if (refusal_) rethrow(*refusal_);
}

tp_status Map::add(Request* request, int32_t format, std::string_view data) {
  if (!takes_items_ || pool_->is_closing_) {
    require_open();
    return TP_OK;  // an item has failed, so nobody wants this one
  }
  const bool is_plain = (!request || request->empty()) && format >= 0 && format <= UINT8_MAX &&
                        format != TP_FORMAT_JSON;
  if (makes_batches_ && is_plain && data.size() <= largest_item_) {
    append({static_cast<uint8_t>(format), data}, {});
    return TP_OK;
  }

  const bool has_own_terms = request && request->has_own_options();
  Submission submission;
  try {
    submission = pool_->compose(brief_, request, format, data);
  } catch (const Error& error) {
    add_failure(failure(error));
    return TP_OK;
  }
  if (makes_batches_ && !has_own_terms && submission.argument.size() <= largest_item_) {
    append({submission.format, submission.argument.bytes()}, submission.brief->shares);
    return TP_OK;
  }
  Pool::Lock lock = pool_->acquire();
  flush(lock);
  const tp_status status = submit(lock, std::move(submission));
  if (refusal_) rethrow(*refusal_);
  return status;
}

void Map::append(const Item& item, const Segments& shares) {
  std::unique_lock lock(open_mutex_);
  if (open_.items == 0) open_.list.reserve(batch_size_ * 16);
  batch::append(open_.list, item);
  for (const auto& share : shares) {
    if (std::ranges::find(open_.shares, share) == open_.shares.end()) open_.shares.push_back(share);
  }
  const int64_t items = ++open_.items;
  const bool is_full = items >= batch_size_ || open_.list.size() >= kLargestList;
  opened_ += items == 1;
  lock.unlock();

  if (is_full) {
    batch_size_ = std::min(2 * batch_size_, largest_batch_);
    flush_and_pump();
  } else if (items == 1) {
    unfinished_ == 0 ? flush_and_pump() : pool_->watch_open_batches();
  }
}

// The caller may add for a long time before it drains, and workers need room for their results.
void Map::flush_and_pump() {
  Pool::Lock lock = pool_->acquire();
  flush(lock);
  pool_->pump();
}

void Map::flush(Pool::Lock& lock) {
  std::unique_lock open_lock(open_mutex_);
  if (open_.items == 0) return;
  OpenBatch full = std::exchange(open_, {});
  open_lock.unlock();

  std::shared_ptr<const Brief> brief = brief_;
  if (!full.shares.empty()) {
    auto amended = std::make_shared<Brief>(*brief_);
    amended->shares.insert(amended->shares.end(), full.shares.begin(), full.shares.end());
    brief = std::move(amended);
  }
  submit(lock, {std::move(brief), std::move(full.list), 0, full.items});
}

bool Map::flush_if_stale(Pool::Lock& lock) {
  std::unique_lock open_lock(open_mutex_);
  const bool is_new = std::exchange(opened_when_seen_, opened_) != opened_;
  open_lock.unlock();
  if (!is_new) flush(lock);
  return is_new;
}

tp_status Map::submit(Pool::Lock& lock, Submission submission) {
  if (!takes_items_) return TP_OK;
  const bool is_list = submission.items > 0;
  auto job = pool_->make_job(*inbox_, tag_, std::move(submission), Manner::Post);
  const uint16_t items = job->items;
  const uint64_t position = submitted_;
  window_.note_argument(job->argument.size() / items);
  job->piece = std::make_unique<Piece>(*job, *series_, position, is_list);
  submitted_ += items;
  unfinished_ += items;
  try {
    return pool_->submit_piece(lock, *series_, std::move(job));
  } catch (const std::exception&) {
    Outcome refusal = failure(current_error());
    if (!ends_a_map(refusal.status)) {
      receive({tag_, TP_EVENT_OUTCOME, std::move(refusal), position, items});
      return TP_OK;
    }
    submitted_ -= items;
    unfinished_ -= items;
    refusal_ = std::move(refusal);
    takes_items_ = false;
    finish_if_done();
    return TP_OK;
  }
}

void Map::add_failure(Outcome failure) {
  Pool::Lock lock = pool_->acquire();
  flush(lock);
  if (!takes_items_) return;
  ++unfinished_;
  receive({tag_, TP_EVENT_OUTCOME, std::move(failure), submitted_++, 1});
  pool_->pump();
}

void Map::end() {
  Pool::Lock lock = pool_->acquire();
  flush(lock);
  takes_items_ = false;
  finish_if_done();
}

void Map::receive(Event event) {
  unfinished_ -= event.count;
  if (!inbox_) return;
  const tp_status status = event.outcome.status;
  if (status == TP_OK) window_.note_result(event.outcome.data.size() / event.count);
  if (status == TP_CLOSED && !refusal_) {
    refusal_ = event.outcome;
    takes_items_ = false;
  }
  if (status != TP_OK && !settings_.settles) {
    takes_items_ = false;
    unwanted_from_ =
        std::min(unwanted_from_.value_or(UINT64_MAX), settings_.ordered ? event.position : 0);
    pool_->maps_need_tending_ = true;
  }

  if (settings_.ordered && event.position != delivered_) {
    early_items_ += event.count;
    early_bytes_ += weight_of(event);
    early_.emplace(event.position, std::move(event));
    // Without this, the caller would sleep behind a slow item while its workers run dry.
    if (std::exchange(awaits_room_, false)) pool_->deliver(*inbox_, {tag_, TP_EVENT_RESULTS, {}});
    return;
  }
  give_out(std::move(event));
  while (inbox_ && !early_.empty() && early_.begin()->first == delivered_) {
    Event next = std::move(early_.extract(early_.begin()).mapped());
    early_items_ -= next.count;
    early_bytes_ -= weight_of(next);
    give_out(std::move(next));
  }
  finish_if_done();
}

void Map::give_out(Event event) {
  const bool is_last = event.outcome.status != TP_OK && !settings_.settles;
  if (is_last) event.count = 1;
  delivered_ += event.count;
  awaits_room_ = false;
  pool_->deliver(*inbox_, std::move(event));
  if (is_last) pool_->deliver(*std::exchange(inbox_, nullptr), {tag_, TP_EVENT_RESULT, success()});
}

void Map::finish_if_done() {
  if (!inbox_ || takes_items_ || delivered_ < submitted_) return;
  pool_->deliver(*std::exchange(inbox_, nullptr),
                 {tag_, TP_EVENT_RESULT, refusal_.value_or(success())});
}

void Map::drop_unwanted() {
  if (!unwanted_from_ || !home_) return;
  pool_->stop_series(*series_, false, *unwanted_from_);
  unwanted_from_.reset();
}

void Map::let_go() {
  takes_items_ = false;
  inbox_ = nullptr;
  home_ = nullptr;
}

void Map::leave(bool cancel_running) {
  const Pool::Lock lock = pool_->acquire();
  std::erase(pool_->maps_, this);
  Inbox* home = home_;
  if (!home) return;
  std::erase_if(home->events, [&](const Event& event) {
    return event.tag == tag_ && event.type != TP_EVENT_START_THREAD &&
           event.type != TP_EVENT_STOP_THREAD;
  });
  pool_->leave_series(*home, tag_, cancel_running);
  pool_->pump();
}

}  // namespace polypool::batch
