#include <unistd.h>

#include <array>

#include "os/event_loop_state.hpp"
#include "os/posix/kernel.hpp"

namespace polypool::os {

// libuv aborts if its first loop finds too few descriptors, and again when it closes a descriptor
// below 3.
void make_room_for_libuv() {
  plug_standard_streams();
  std::array<int, 8> spares{};
  int error = 0;
  for (int& spare : spares) {
    spare = kernel::open_plug();
    if (spare < 0) error = errno;
  }
  for (const int spare : spares) {
    if (spare >= 0) close(spare);
  }
  if (error != 0) throw system_error(kCannotCreateLoop, error);
}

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
    throw libuv_error("cannot watch a descriptor", error);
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
