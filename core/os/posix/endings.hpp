// Learning that a process has ended.
#pragma once

#include <csignal>

#include "os/process.hpp"

namespace polypool::os {

// As watch_process, and prompt even without pidfds.
Fd watch_child(Pid child);

ExitStatus wait_without_reaping(Pid child);
ExitStatus status_of(const siginfo_t& info);

}  // namespace polypool::os
