#include "os/front/interrupts.hpp"

#include <atomic>
#include <cstdio>
#include <mutex>

#include "os/front/windows/win32.hpp"

namespace polypool::os::front {
namespace {

std::atomic<void (*)(Interrupt)> current_handler = nullptr;
std::atomic<bool> has_come = false;

// Each call has a thread of its own.
BOOL WINAPI on_event(DWORD event) {
  static std::mutex& turn = *new std::mutex;
  {
    const std::lock_guard lock(turn);
    has_come = true;
    if (const auto handler = current_handler.load())
      handler(event == CTRL_C_EVENT ? Interrupt::kCtrlC : Interrupt::kOther);
    SetEvent(interrupt_bell());
  }
  // The console is closing, and the process would end as this returns. So it has a few seconds.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

}  // namespace

HANDLE interrupt_bell() {
  static const HANDLE bell = CreateEventW(nullptr, TRUE, FALSE, nullptr);
  return bell;
}

bool was_interrupted() { return has_come; }

const char* name_of(Interrupt interrupt) {
  return interrupt == Interrupt::kCtrlC ? "Ctrl-C" : "Ctrl-Break";
}

void catch_interrupts(void (*handler)(Interrupt)) {
  current_handler = handler;
  if (!interrupt_bell() || !SetConsoleCtrlHandler(on_event, TRUE))
    throw last_error("cannot watch for Ctrl-C");
}

int32_t interrupt_descriptor() {
  catch_interrupts(nullptr);
  return HandleToLong(interrupt_bell());
}

void die_of(Interrupt /*interrupt*/) {
  restore_console();
  TerminateProcess(GetCurrentProcess(), STATUS_CONTROL_C_EXIT);
}

}  // namespace polypool::os::front
