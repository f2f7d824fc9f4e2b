#include "os/event_loop.hpp"

#include "base/error.hpp"
#include "os/event_loop_state.hpp"

namespace polypool::os {
EventLoop::EventLoop(Turn turn) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.turn = std::move(turn);
  make_room_for_libuv();
  if (const int error = uv_loop_init(&state.loop)) throw libuv_error(kCannotCreateLoop, error);
  state.loop.data = &state;
  // Neither can fail: the loop already has the descriptor that all its async handles share.
  uv_async_init(&state.loop, &state.async, [](uv_async_t* async) { State::of(async).on_wake(); });
  uv_timer_init(&state.loop, &state.timer);
  const auto run = [&state] { uv_run(&state.loop, UV_RUN_DEFAULT); };
  try {
    thread_ = Thread(run);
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

}  // namespace polypool::os
