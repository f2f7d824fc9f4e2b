// The round that any thread makes: collect replies, hand out work, arm wake-ups.
//
// It visits only the workers that may speak, and a submit only those that it has touched.
#include "base/at_exit.hpp"
#include "local/local_pool.hpp"

namespace polypool::local {
namespace {

bool may_speak(const Worker& worker) {
  if (worker.corrupt) return false;
  const bool is_starting = worker.state == Worker::State::Starting;
  return !worker.tasks.empty() || is_starting || worker.owes_frame || worker.refused_offer;
}

}  // namespace

void LocalPool::read_clock() {
  now_ = os::now();
  scheduler_.set_time(now_);
}

// A worker that rings clears its Listen bits, and a pump is what follows a ring.
void LocalPool::pump() {
  read_clock();
  collect();
  armed_ = 0;
  hand_out();
}

bool LocalPool::has_news() {
  return std::ranges::any_of(speaking_, [](Worker& worker) {
    return may_speak(worker) && (worker.link->has_news() || worker.refused_offer);
  });
}

// Each that it visits goes to the back, so short rounds take turns.
void LocalPool::collect(size_t most_workers) {
  WorkerList<&Worker::speaking_hook> visited;
  const AtExit put_back([&] { speaking_.splice(speaking_.end(), visited); });
  for (; most_workers > 0 && !speaking_.empty(); --most_workers) {
    Worker& worker = speaking_.front();
    speaking_.pop_front();
    if (!may_speak(worker)) continue;
    visited.push_back(worker);
    collect(worker);
  }
}

void LocalPool::touch(Worker& worker) {
  if (!worker.speaking_hook.is_linked()) speaking_.push_back(worker);
  if (!worker.touched_hook.is_linked()) touched_.push_back(worker);
}

void LocalPool::hand_out() {
  ++pumps_;
  do {
    tend_maps();
    scheduler_.dispatch();
    while (auto unsendable = std::exchange(unsendable_, std::nullopt)) {
      scheduler_.drop(*unsendable->first, std::move(unsendable->second));
      scheduler_.dispatch();
    }
  } while (arm());
  if (!watches_.empty()) answer_watches();

  const bool is_due =
      std::exchange(supervisor_due_, false) || scheduler_.next_wake() < supervisor_wakes_at_;
  if (is_due && supervisor_ && supervisor_wakes_at_ != 0ns) {
    supervisor_wakes_at_ = {};
    supervisor_->wake();
  }
}

// Wakes the workers that were given tasks, and asks them for the wake-ups that this side needs.
// True if that came too late for something, so that there is more to dispatch. Each bit is set
// once in a pump: a worker that clears it again has woken somebody.
bool LocalPool::arm() {
  const bool needs_slots_back = scheduler_.has_backlog() || scheduler_.closing();
  const uint32_t wanted = wake_ups_wanted() | (needs_slots_back ? channel::kDry : 0U);
  if (wanted & ~armed_) {
    for (Worker& worker : speaking_) touch(worker);
    armed_ |= wanted;
  }
  bool again = false;
  while (!touched_.empty()) {
    Worker& worker = touched_.front();
    touched_.pop_front();
    if (worker.corrupt) continue;
    channel::Channel& channel = worker.link->channel();
    channel.flush();
    if (!may_speak(worker)) continue;
    if (std::exchange(worker.armed_in, pumps_) != pumps_) worker.armed = 0;
    uint32_t bits = armed_;
    if (worker.refused_offer) bits |= channel::kDry;
    if (worker.state == Worker::State::Starting || worker.owes_frame) bits |= channel::kFrames;
    bits &= ~worker.armed;
    worker.armed |= bits;
    if (bits == 0 || !channel.listen(bits)) continue;
    again |= worker.refused_offer;
    again |= collect(worker);
  }
  return again;
}

}  // namespace polypool::local
