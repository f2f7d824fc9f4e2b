// A libuv loop on a thread of its own. In a Node host, uv_* resolves to Node's own libuv, so this
// keeps to libuv's stable ABI.
#pragma once

#include <functional>
#include <memory>

#include "base/time.hpp"
#include "os/thread.hpp"

namespace polypool::os {

class EventLoop {
 public:
  // Runs after each wake(), after each Watch callback, and at the time that it last returned.
  using Turn = std::function<Nanos()>;

  explicit EventLoop(Turn turn);
  EventLoop(const EventLoop&) = delete;
  // Runs `last` on the loop's thread, which must destroy any Watch that is left, and joins it.
  void stop(std::function<void()> last);
  ~EventLoop();

  // From any thread, until stop.
  void wake();

  // Calls back while a descriptor is readable. Made and destroyed on the loop's thread.
  class Watch {
   public:
    Watch(EventLoop& loop, int fd, std::function<void()> on_readable);
    Watch(const Watch&) = delete;
    ~Watch();

   private:
    struct Handle;
    Handle* handle_;
  };

 private:
  struct State;
  std::unique_ptr<State> state_;
  Thread thread_;
};

}  // namespace polypool::os
