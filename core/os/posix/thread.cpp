#include "os/thread.hpp"

#include <pthread.h>

#include <atomic>
#include <bit>
#include <csignal>
#include <memory>

#include "base/error.hpp"
#include "os/posix/dialect.hpp"

namespace polypool::os {
namespace {

using Body = std::function<void()>;

void* run(void* given) noexcept {
  const std::unique_ptr<Body> body(static_cast<Body*>(given));
  dialect::name_this_thread("polypool");
  (*body)();
  return nullptr;
}

std::atomic<uint32_t> forks{0};

// At load, so that no fork can come between a first use and the registration.
[[gnu::constructor]] void count_forks() {
  on_fork(nullptr, nullptr, [] { forks.fetch_add(1, std::memory_order_relaxed); });
}

void (*last_step)() = nullptr;

[[gnu::destructor]] void take_last_step() {
  if (last_step) last_step();
}

}  // namespace

const bool kHasForks = true;

Thread::Thread(std::function<void()> body) {
  auto* given = new Body(std::move(body));
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackSize);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run, given);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pthread_attr_destroy(&attributes);
  if (error != 0) {
    delete given;
    throw system_error("cannot start a thread", error);
  }
  handle_ = std::bit_cast<uintptr_t>(thread);
}

void Thread::join() { pthread_join(std::bit_cast<pthread_t>(std::exchange(handle_, 0)), nullptr); }

void Thread::detach() { pthread_detach(std::bit_cast<pthread_t>(std::exchange(handle_, 0))); }

uint32_t fork_generation() { return forks.load(std::memory_order_relaxed); }

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

void on_exit(void (*step)()) { last_step = step; }

void on_thread_exit(std::function<void()> step) {
  thread_local struct Parting {
    ~Parting() { step(); }
    Body step;
  } parting;
  parting.step = std::move(step);
}

}  // namespace polypool::os
