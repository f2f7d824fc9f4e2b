#include "os/front/interrupts.hpp"

#include <csignal>
#include <tuple>

#include "os/front/posix/descriptors.hpp"

namespace polypool::os::front {
namespace {

constexpr std::array kSignals{SIGINT, SIGTERM};

std::array<int, 2> bell{-1, -1};
void (*current_handler)(Interrupt) = nullptr;

sigset_t both_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : kSignals) sigaddset(&signals, number);
  return signals;
}

void on_signal(int number) {
  const int saved = errno;
  signal(SIGPIPE, SIG_IGN);
  if (current_handler) current_handler(number == SIGINT ? Interrupt::kCtrlC : Interrupt::kOther);
  std::ignore = write(bell[1], "!", 1);
  errno = saved;
}

void make_bell() {
  bell = private_pipe("cannot watch for signals");
  fcntl(bell[1], F_SETFL, O_NONBLOCK);
}

void handle(int number, int flags) {
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_mask = both_signals();
  action.sa_flags = flags;
  sigaction(number, &action, nullptr);
}

}  // namespace

int interrupt_bell() { return bell[0]; }

const char* name_of(Interrupt interrupt) {
  return interrupt == Interrupt::kCtrlC ? "SIGINT" : "SIGTERM";
}

void catch_interrupts(void (*handler)(Interrupt)) {
  make_bell();
  current_handler = handler;
  for (const int number : kSignals) {
    struct sigaction inherited{};
    sigaction(number, nullptr, &inherited);
    // No SA_RESTART: a write to a stalled reader has to return.
    if (inherited.sa_handler != SIG_IGN) handle(number, 0);
  }
}

int32_t interrupt_descriptor() {
  make_bell();
  for (const int number : kSignals) handle(number, SA_RESTART);
  const sigset_t signals = both_signals();
  sigprocmask(SIG_UNBLOCK, &signals, nullptr);
  return bell[0];
}

void die_of(Interrupt interrupt) {
  const int number = interrupt == Interrupt::kCtrlC ? SIGINT : SIGTERM;
  signal(number, SIG_DFL);
  raise(number);
}

}  // namespace polypool::os::front
