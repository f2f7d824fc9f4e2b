#pragma once

#include "channel/channel.hpp"
#include "local/kind.hpp"
#include "os/event_loop.hpp"

namespace polypool::local {

// The process that a kind's workers are forked from. The pool's mutex guards it, but only the
// supervisor touches the process and the watch, or frees it.
struct Template {
  // Without the pool's lock.
  Template(Kind& kind, uint64_t generation, int bell, int host);

  bool serves(const Kind& family, uint64_t wanted_generation) const;
  // The new worker's line (os/nursery.hpp), or nothing if the request cannot be sent.
  os::Fd ask_for_worker(const channel::Ends& ends, int early_stderr) const;

  const std::weak_ptr<Kind> kind;
  const uint64_t generation;
  os::Fd requests;
  std::unique_ptr<os::Process> process;
  std::optional<os::EventLoop::Watch> exit_watch;
  Sources sources;  // as its latest worker had them when it was ready
  Nanos last_fork_at = kNever;
  bool is_outdated = false;  // it forks no more
  bool has_exited = false;
};

}  // namespace polypool::local
