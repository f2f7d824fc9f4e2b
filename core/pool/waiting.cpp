// The ways to wait for an inbox: spinning, asleep in a call, or asleep on a descriptor.
#include "base/at_exit.hpp"
#include "batch/map.hpp"
#include "channel/layout.hpp"
#include "channel/spinner.hpp"
#include "pool/pool.hpp"

namespace polypool {
namespace {

thread_local channel::Spinner spinner;

}  // namespace

// The mutex is held for well under the cost of a sleep.
Pool::Lock Pool::acquire() {
  Lock lock(mutex_, std::defer_lock);
  for (int attempt = 0; attempt < 128; ++attempt) {
    if (lock.try_lock()) return lock;
    os::relax();
  }
  lock.lock();
  return lock;
}

uint32_t Pool::wake_ups_wanted() const {
  return (bell_sleeper_ ? channel::kFramesByBell : 0U) |
         (other_sleepers_ > 0 ? channel::kFrames : 0U);
}

void Pool::notify(Inbox& inbox) {
  if (inbox.sleepers > 0) inbox.changed.notify_all();
  const bool on_own_bell = inbox.on_descriptor && inbox.own_bell;
  if ((on_own_bell || bell_sleeper_ == &inbox) && !std::exchange(inbox.rung, true)) {
    os::ring((on_own_bell ? *inbox.own_bell : bell_).far_end.get());
  }
}

void Pool::take_events(Inbox& inbox, std::vector<Event>& batch) {
  batch.swap(inbox.events);
  inbox.progress_bytes = 0;
  inbox.note_bytes = 0;
}

void Pool::set_on_descriptor(Inbox& inbox, bool on) {
  if (!inbox.has_descriptor || std::exchange(inbox.on_descriptor, on) == on) return;
  inbox.rung = false;
  if (inbox.own_bell) {
    other_sleepers_ += on ? 1 : -1;
  } else {
    bell_sleeper_ = on ? &inbox : nullptr;
  }
}

os::Fd Pool::descriptor(Inbox& inbox) {
  const Lock lock = acquire();
  if (!inbox.has_descriptor && (bell_given_away_ || bell_sleeper_)) {
    inbox.own_bell = std::make_unique<os::Bell>();
  }
  os::Fd copy = os::Fd::copy_of(bell_of(inbox).near_end.get());
  bell_given_away_ |= !inbox.own_bell;
  inbox.has_descriptor = true;
  set_on_descriptor(inbox, true);
  pump();
  if (!inbox.events.empty()) notify(inbox);
  return copy;
}

void Pool::drain(Inbox& inbox, int64_t timeout_ms, std::vector<Event>& batch) {
  batch.clear();
  const auto has_events = [&] { return !inbox.events.empty(); };
  Lock lock = acquire();
  inbox.polls = timeout_ms == TP_SPIN;
  set_on_descriptor(inbox, false);
  for (batch::Map* map : maps_) map->flush_for(lock, inbox);
  if (inbox.polls) {
    pump();
    if (!has_events() && inbox.has_work()) spin(lock, has_events);
  } else {
    if (inbox.has_descriptor) os::silence(bell_of(inbox).near_end.get());
    wait(lock, inbox, from_timeout_ms(timeout_ms), has_events);
  }
  if (inbox.has_descriptor && !(inbox.polls && has_events())) {
    set_on_descriptor(inbox, true);
    inbox.rung = true;  // what this pump finds goes out with the batch
    pump();
    inbox.rung = false;
  }
  take_events(inbox, batch);
  spinner.served(batch.size());
}

void Pool::poll(Inbox& inbox, bool about_to_sleep, std::vector<Event>& batch) {
  batch.clear();
  const Lock lock = acquire();
  set_on_descriptor(inbox, about_to_sleep);
  inbox.rung = true;  // what this pump finds goes out with the batch
  if (about_to_sleep || has_news()) pump();
  inbox.rung = false;
  take_events(inbox, batch);
}

bool Pool::wait_for_event(Inbox& inbox, Nanos timeout) {
  Lock lock = acquire();
  return !inbox.events.empty() || wait(lock, inbox, timeout, [&] { return !inbox.events.empty(); });
}

bool Pool::wait_for_end(Inbox& inbox, Nanos timeout) {
  Lock lock = acquire();
  return !inbox.has_work() || wait(lock, inbox, timeout, [&] { return !inbox.has_work(); });
}

bool Pool::wait_for_room(Inbox& inbox, Nanos timeout) {
  Lock lock = acquire();
  return wait(lock, inbox, timeout, [&] { return inbox.waiting_for_room == 0; });
}

bool Pool::wait(Lock& lock, Inbox& inbox, Nanos timeout, const std::function<bool()>& done) {
  pump();
  if (done() || timeout == 0ns) return done();
  const Nanos deadline = after(os::now(), timeout);
  if (spin(lock, done)) return true;
  while (!done() && os::now() < deadline) sleep(lock, inbox, deadline, done);
  return done();
}

bool Pool::spin(Lock& lock, const std::function<bool()>& done) {
  lock.unlock();
  const bool found = spinner.spin([&] {
    if (!lock.try_lock()) return false;
    if (has_news()) pump();
    if (done()) return true;
    lock.unlock();
    return false;
  });
  if (!found) lock.lock();
  return found || done();
}

void Pool::sleep(Lock& lock, Inbox& inbox, Nanos deadline, const std::function<bool()>& done) {
  if (bell_given_away_ || bell_sleeper_ || inbox.has_descriptor) {
    ++other_sleepers_;
    ++inbox.sleepers;
    const AtExit awake([&] {
      --other_sleepers_;
      --inbox.sleepers;
    });
    pump();
    const std::chrono::steady_clock::time_point until(std::min(deadline, os::now() + 24h));
    if (!done()) inbox.changed.wait_until(lock, until);
    return;
  }
  {
    bell_sleeper_ = &inbox;
    const AtExit awake([&] { bell_sleeper_ = nullptr; });
    inbox.rung = true;  // this thread sees for itself what its own pump finds
    pump();
    inbox.rung = false;
    if (done()) return;
    lock.unlock();
    if (os::wait_readable(bell_.near_end.get(), deadline)) os::silence(bell_.near_end.get());
    lock.lock();
  }
  pump();
}

}  // namespace polypool
