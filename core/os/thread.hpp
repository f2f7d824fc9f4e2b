#pragma once

#include <cstdint>
#include <functional>
#include <thread>
#include <utility>

namespace polypool::os {

// As std::thread, whose stack is too small on musl and macOS. It blocks all signals, which belong
// to the host.
class Thread {
 public:
  static constexpr size_t kStackSize = 8 << 20;

  Thread() = default;
  explicit Thread(std::function<void()> body);
  Thread(Thread&& other) noexcept : handle_(std::exchange(other.handle_, 0)) {}
  Thread& operator=(Thread other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Thread() {
    if (joinable()) join();
  }

  bool joinable() const { return handle_ != 0; }
  void join();
  void detach();

 private:
  uintptr_t handle_ = 0;
};

// Tells the processor that this thread is spinning.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// ---- Forks and exits, which end threads ----

extern const bool kHasForks;

// Goes up in the child of each fork.
uint32_t fork_generation();

// As pthread_atfork.
void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

// The one step to take when the program exits: after its own handlers, while threads still run.
void on_exit(void (*step)());

// The same for the calling thread.
void on_thread_exit(std::function<void()> step);

}  // namespace polypool::os
