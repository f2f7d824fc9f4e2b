#include "interrupts.hpp"

#include <atomic>
#include <chrono>
#include <cstdio>

#include "os/front/interrupts.hpp"

namespace polypool::cli::interrupts {
namespace {

using Clock = std::chrono::steady_clock;

// timeout(1) and npm send one interrupt twice: to the command, and to its group.
constexpr std::chrono::milliseconds kEcho{250};

std::atomic<os::front::Interrupt> first;
std::atomic<int> received = 0;
Clock::duration received_at{};  // the handler's own

void on_interrupt(os::front::Interrupt interrupt) {
  const Clock::duration now = Clock::now().time_since_epoch();
  if (received > 0 && now - received_at < kEcho) return;
  received_at = now;
  if (received == 0) first = interrupt;
  if (++received == 3) pass_on();
}

}  // namespace

void catch_them() { os::front::catch_interrupts(on_interrupt); }

int count() { return received; }

const char* name() { return os::front::name_of(first); }

void announce() {
  fputs("polypool: stopping; running tasks get their --grace, unless you interrupt again\n",
        stderr);
}

void pass_on() {
  if (received > 0) os::front::die_of(first);
}

}  // namespace polypool::cli::interrupts
