#include "os/front/command.hpp"

#include <sys/ioctl.h>

#include <csignal>

#include "os/front/posix/descriptors.hpp"

namespace polypool::os::front {

std::vector<std::string> begin_command(int argc, char** argv) {
  signal(SIGPIPE, SIG_DFL);  // whatever started the command
  if (argc == 0) return {};
  return {argv + 1, argv + argc};
}

bool is_terminal(FILE* stream) { return isatty(fileno(stream)); }

std::optional<int> terminal_rows() {
  winsize window{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_row == 0) return std::nullopt;
  return window.ws_row;
}

// The parent exits only once the child has left its process group, which its starter may then kill.
void go_to_background() {
  const std::array<int, 2> ends = private_pipe("cannot detach");
  if (checked(fork(), "cannot detach") > 0) {
    close(ends[1]);
    char nothing = 0;
    _exit(read(ends[0], &nothing, 1) == 0 ? 0 : 1);
  }
  setsid();
  checked(chdir("/"), "cannot detach");
  for (const int end : ends) close(end);
}

}  // namespace polypool::os::front
