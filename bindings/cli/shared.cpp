// `polypool serve`, `reload` and `stop`.
#include <fcntl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "commands.hpp"
#include "failure.hpp"

namespace polypool::cli {
namespace {

constexpr double kDetachedLinger = 60;

int checked(int result, const char* what) {
  if (result < 0) throw system_failure(what);
  return result;
}

// The parent exits only once the child has left its process group, which its starter may then kill.
void go_to_background() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "cannot detach");
  if (checked(fork(), "cannot detach") > 0) {
    close(ends[1]);
    char nothing = 0;
    _exit(read(ends[0], &nothing, 1) == 0 ? 0 : 1);
  }
  setsid();
  checked(chdir("/"), "cannot detach");
  for (const int end : ends) close(end);
}

}  // namespace

int serve(const std::string& options, bool detach, std::optional<double> linger_seconds) {
  if (detach) go_to_background();
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT}) sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  const int stop_signal = checked(signalfd(-1, &signals, SFD_CLOEXEC), "cannot watch for signals");
  const double linger = linger_seconds.value_or(detach ? kDetachedLinger : -1);
  try {
    call(tp_serve, options.c_str(), static_cast<int64_t>(std::min(linger * 1000, 1e18)),
         stop_signal);
  } catch (const Failure& failure) {
    // Many clients may start a server at once, and all but one find that they need not.
    if (!detach || failure.status != TP_OVERLOADED) throw;
  }
  return 0;
}

int reload(const std::string& name) {
  call(tp_shared_reload, name.c_str());
  return 0;
}

int stop(const std::string& name) {
  call(tp_shared_stop, name.c_str());
  return 0;
}

}  // namespace polypool::cli
