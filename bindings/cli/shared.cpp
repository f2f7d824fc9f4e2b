// `polypool serve`, `reload` and `stop`.
#include <algorithm>

#include "commands.hpp"
#include "failure.hpp"
#include "os/front/command.hpp"
#include "os/front/interrupts.hpp"

namespace polypool::cli {
namespace {

constexpr double kDetachedLinger = 60;

}  // namespace

int serve(const std::string& options, bool detach, std::optional<double> linger_seconds) {
  if (detach) os::front::go_to_background();
  const int32_t stop_signal = os::front::interrupt_descriptor();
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
