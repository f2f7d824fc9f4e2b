#include "os/thread.hpp"

#include <process.h>

#include <atomic>
#include <memory>

#include "os/windows/handles.hpp"

namespace polypool::os {
namespace {

using Body = std::function<void()>;

void WINAPI run_and_free(void* given) noexcept {
  const std::unique_ptr<Body> body(static_cast<Body*>(given));
  if (body) (*body)();
}

unsigned WINAPI run_thread(void* body) {
  run_and_free(body);
  return 0;
}

std::atomic<void (*)()> last_step = nullptr;

void take_last_step() {
  if (const auto step = last_step.exchange(nullptr)) step();
}

// A library's own handlers run only once the other threads are dead, so this one joins the
// program's. It does so at load, to come after those that the program adds.
[[gnu::constructor]] void await_exit() {
  HMODULE self = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<const wchar_t*>(&last_step), &self);
  using AtExit = int(void (*)());
  for (AtExit* add : {function_in<AtExit>(GetModuleHandleW(L"msvcrt.dll"), "atexit"),
                      function_in<AtExit>(GetModuleHandleW(L"ucrtbase.dll"), "_crt_atexit")}) {
    if (add) add(take_last_step);
  }
}

}  // namespace

const bool kHasForks = false;

Thread::Thread(std::function<void()> body) {
  auto* given = new Body(std::move(body));
  handle_ = _beginthreadex(nullptr, kStackSize, run_thread, given,
                           STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
  if (handle_ != 0) return;
  delete given;
  throw windows_error("cannot start a thread");
}

void Thread::join() {
  WaitForSingleObject(reinterpret_cast<HANDLE>(handle_), INFINITE);
  detach();
}

void Thread::detach() { CloseHandle(reinterpret_cast<HANDLE>(std::exchange(handle_, 0))); }

uint32_t fork_generation() { return 0; }

void on_fork(void (* /*before*/)(), void (* /*in_parent*/)(), void (* /*in_child*/)()) {}

void on_exit(void (*step)()) { last_step = step; }

// MinGW frees a thread_local before it runs its destructor.
void on_thread_exit(std::function<void()> step) {
  static const DWORD slot = FlsAlloc(run_and_free);
  delete static_cast<Body*>(FlsGetValue(slot));
  FlsSetValue(slot, new Body(std::move(step)));
}

}  // namespace polypool::os
