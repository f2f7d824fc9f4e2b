#include "os/event_loop_state.hpp"
#include "os/windows/handles.hpp"

namespace polypool::os {

void make_room_for_libuv() {}

// Outlives its Watch until libuv has closed it, so a callback may destroy its own Watch.
struct EventLoop::Watch::Handle {
  void arm() {
    try {
      readiness.emplace(as_native(fd));
      trigger.emplace(readiness->event(), [this] { uv_async_send(&async); });
    } catch (const std::exception&) {
      uv_async_send(&async);  // out of handles, so poll
    }
  }

  void disarm() {
    trigger.reset();
    readiness.reset();
  }

  static void on_async(uv_async_t* async) {
    Handle& handle = *static_cast<Handle*>(async->data);
    handle.disarm();
    State::of(async).run_turn(handle.on_readable);
    if (!uv_is_closing(as_handle(async))) handle.arm();
  }

  int fd = -1;
  std::function<void()> on_readable;
  uv_async_t async{};
  std::optional<Readiness> readiness;
  std::optional<Trigger> trigger;
};

EventLoop::Watch::Watch(EventLoop& loop, int fd, std::function<void()> on_readable)
    : handle_(new Handle) {
  handle_->fd = fd;
  handle_->on_readable = std::move(on_readable);
  uv_async_init(&loop.state_->loop, &handle_->async, Handle::on_async);
  handle_->async.data = handle_;
  handle_->arm();
}

EventLoop::Watch::~Watch() {
  handle_->disarm();
  uv_close(as_handle(&handle_->async),
           [](uv_handle_t* closed) { delete static_cast<Handle*>(closed->data); });
}

}  // namespace polypool::os
