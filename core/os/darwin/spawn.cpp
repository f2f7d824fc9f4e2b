#include <spawn.h>

#include <csignal>

#include "base/at_exit.hpp"
#include "os/posix/dialect.hpp"

namespace polypool::os::dialect {

int spawn(const Program& program, Pid& pid) {
  posix_spawnattr_t attributes{};
  posix_spawn_file_actions_t actions{};
  posix_spawnattr_init(&attributes);
  posix_spawn_file_actions_init(&actions);
  const AtExit destroyed([&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  });
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                            POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_CLOEXEC_DEFAULT);
  // From the top down, so that the standard streams are copied before they are replaced.
  for (int target = static_cast<int>(program.fds.size()) - 1; target >= 0; --target) {
    const int source = program.fds[target];
    const int error = source == target ? posix_spawn_file_actions_addinherit_np(&actions, target)
                                       : posix_spawn_file_actions_adddup2(&actions, source, target);
    if (error != 0) return error;
  }
  if (program.directory) {
    if (const int error = posix_spawn_file_actions_addchdir_np(&actions, program.directory))
      return error;
  }
  return posix_spawn(&pid, program.argv[0], &actions, &attributes, program.argv,
                     program.environment);
}

}  // namespace polypool::os::dialect
