// The inside of an EventLoop, for each back end's Watch.
#pragma once

#include <uv.h>

#include <mutex>

#include "base/error.hpp"
#include "os/event_loop.hpp"
#include "os/system.hpp"

namespace polypool::os {

inline constexpr const char* kCannotCreateLoop = "cannot create an event loop";

// Throws if libuv would abort.
void make_room_for_libuv();

inline Error libuv_error(const std::string& what, int code) {
  return {TP_SYSTEM, what + ": " + uv_strerror(code)};
}

template <typename Handle>
uv_handle_t* as_handle(Handle* handle) {
  return reinterpret_cast<uv_handle_t*>(handle);
}

struct EventLoop::State {
  // Nothing may unwind through libuv. Only a lack of memory gets here, so try again soon.
  void run_turn(const std::function<void()>& first = {}) {
    Nanos deadline;
    try {
      if (first) first();
      deadline = turn();
    } catch (const std::exception&) {
      deadline = now() + 10ms;
    }
    if (deadline == kNever) {
      uv_timer_stop(&timer);
      return;
    }
    // At least 1 ms: libuv 1.44 never polls again if a timer keeps restarting itself at 0.
    const auto delay =
        std::chrono::ceil<std::chrono::milliseconds>(std::max(deadline - now(), 1ns));
    uv_update_time(&loop);
    uv_timer_start(&timer, [](uv_timer_t* fired) { of(fired).run_turn(); }, delay.count(), 0);
  }

  void on_wake() {
    std::function<void()> last_step;
    {
      const std::lock_guard lock(mutex);
      last_step = std::move(last);
    }
    if (!last_step) return run_turn();
    last_step();
    uv_close(as_handle(&timer), nullptr);
    uv_close(as_handle(&async), nullptr);
  }

  static State& of(auto* handle) { return *static_cast<State*>(handle->loop->data); }

  Turn turn;
  uv_loop_t loop{};
  uv_async_t async{};
  uv_timer_t timer{};
  std::mutex mutex;  // for `last`
  std::function<void()> last;
};

}  // namespace polypool::os
