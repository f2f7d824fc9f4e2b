#include "interrupts.hpp"

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <initializer_list>

namespace polypool::cli::interrupts {
namespace {

using Clock = std::chrono::steady_clock;

// timeout(1) and npm send one interrupt twice: to the command, and to its group.
constexpr std::chrono::milliseconds kEcho{250};

std::atomic<int> first_signal = 0;
std::atomic<int> received = 0;
Clock::duration received_at{};  // the handler's own

sigset_t both_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  return signals;
}

void on_signal(int number) {
  const Clock::duration now = Clock::now().time_since_epoch();
  if (received > 0 && now - received_at < kEcho) return;
  received_at = now;
  if (received == 0) first_signal = number;
  // Ctrl-C also ends the reader of our stdout, which must not cut the stopping short.
  signal(SIGPIPE, SIG_IGN);
  if (++received == 3) pass_on();
}

}  // namespace

void catch_them() {
  // No SA_RESTART: a write to a stalled reader has to return.
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_mask = both_signals();
  for (const int number : {SIGINT, SIGTERM}) {
    struct sigaction inherited{};
    sigaction(number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);
  }
}

int count() { return received; }

const char* name() { return first_signal == SIGINT ? "SIGINT" : "SIGTERM"; }

void announce() {
  fputs("polypool: stopping; running tasks get their --grace, unless you interrupt again\n",
        stderr);
}

void wait(std::span<pollfd> entries, int timeout_ms, int known) {
  const sigset_t signals = both_signals();
  sigset_t usual;
  pthread_sigmask(SIG_BLOCK, &signals, &usual);
  const timespec limit{timeout_ms / 1000, timeout_ms % 1000 * 1'000'000L};
  if (received == known)
    ppoll(entries.data(), entries.size(), timeout_ms < 0 ? nullptr : &limit, &usual);
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
}

void pass_on() {
  if (first_signal == 0) return;
  signal(first_signal, SIG_DFL);
  raise(first_signal);
}

}  // namespace polypool::cli::interrupts
