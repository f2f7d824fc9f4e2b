#include "os/event_loop.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <uv.h>

#include <array>
#include <mutex>

#include "base/error.hpp"
#include "os/fd.hpp"
#include "os/system.hpp"

namespace polypool::os {
namespace {

// libuv aborts if its first loop finds too few descriptors, and again when it closes a descriptor
// below 3. Returns 0, or the reason why there is no room.
int make_room_for_libuv() {
  plug_standard_streams();
  std::array<int, 8> spares{};
  int error = 0;
  for (int& spare : spares) {
    spare = open("/", O_PATH | O_CLOEXEC);
    if (spare < 0) error = errno;
  }
  for (const int spare : spares) {
    if (spare >= 0) close(spare);
  }
  return error;
}

template <typename Handle>
uv_handle_t* as_handle(Handle* handle) {
  return reinterpret_cast<uv_handle_t*>(handle);
}

}  // namespace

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

EventLoop::EventLoop(Turn turn) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.turn = std::move(turn);
  int error = make_room_for_libuv();
  if (error == 0) error = -uv_loop_init(&state.loop);
  if (error != 0) throw system_error("cannot create an event loop", error);
  state.loop.data = &state;
  // Neither can fail: the loop already has the descriptor that all its async handles share.
  uv_async_init(&state.loop, &state.async, [](uv_async_t* async) { State::of(async).on_wake(); });
  uv_timer_init(&state.loop, &state.timer);
  const auto run = [&state] { uv_run(&state.loop, UV_RUN_DEFAULT); };
  try {
    thread_ = start_thread(run);
  } catch (const Error&) {
    state.last = [] {};
    state.on_wake();
    run();
    uv_loop_close(&state.loop);
    throw;
  }
}

void EventLoop::stop(std::function<void()> last) {
  {
    const std::lock_guard lock(state_->mutex);
    state_->last = std::move(last);
    wake();
  }
  thread_.join();
}

EventLoop::~EventLoop() {
  if (thread_.joinable()) stop([] {});
  uv_loop_close(&state_->loop);
}

void EventLoop::wake() { uv_async_send(&state_->async); }

// Outlives its Watch until libuv has closed it, so a callback may destroy its own Watch.
struct EventLoop::Watch::Handle {
  static void on_poll(uv_poll_t* poll, int status, int /*events*/) {
    // libuv stops at an error, such as a reset, while data may still lie before the hang-up.
    if (status < 0) uv_poll_start(poll, UV_READABLE, on_poll);
    State::of(poll).run_turn(static_cast<Handle*>(poll->data)->on_readable);
  }

  uv_poll_t poll{};
  std::function<void()> on_readable;
};

EventLoop::Watch::Watch(EventLoop& loop, int fd, std::function<void()> on_readable) {
  auto handle = std::make_unique<Handle>();
  handle->on_readable = std::move(on_readable);
  if (const int error = uv_poll_init(&loop.state_->loop, &handle->poll, fd)) {
    throw system_error("cannot watch a descriptor", -error);
  }
  handle_ = handle.release();
  handle_->poll.data = handle_;
  uv_poll_start(&handle_->poll, UV_READABLE, Handle::on_poll);
}

EventLoop::Watch::~Watch() {
  uv_close(as_handle(&handle_->poll),
           [](uv_handle_t* closed) { delete static_cast<Handle*>(closed->data); });
}

}  // namespace polypool::os
