// `polypool top`. It only draws, so however it ends, the terminal needs no repair.
#include <algorithm>
#include <iostream>
#include <sstream>
#include <thread>

#include "commands.hpp"
#include "os/front/command.hpp"
#include "report.hpp"

namespace polypool::cli {
namespace {

constexpr double kLeastDelay = 0.02;

int64_t failures_in(const Report& report) {
  int64_t count = 0;
  for (const Report& of_status : report.at("failed")) count += of_status.get<int64_t>();
  return count;
}

// Nothing at first, and after a change of servers.
std::string rate_since(const Report& earlier, const Report& report) {
  if (!earlier.contains("elapsed_ms") || earlier.at("server") != report.at("server")) return "";
  const auto gain = [&](const char* key) {
    return report.at(key).get<double>() - earlier.at(key).get<double>();
  };
  return " (" + in_words(1000 * gain("completed") / gain("elapsed_ms")) + "/s)";
}

std::string frame_of(const std::string& name, const Report& report, const Report& earlier) {
  std::ostringstream text;
  text << "pool " << name << "  server " << report.at("server") << "  slots " << report.at("slots")
       << "\nqueued " << report.at("queued") << "  running " << report.at("running")
       << "  completed " << report.at("completed") << rate_since(earlier, report) << "  failed "
       << failures_in(report) << '\n'
       << workers_table(report) << clients_table(report) << scripts_table(report);
  return text.str();
}

// Over the last one, and cut to the window, which the terminal does for the width.
std::string for_terminal(const std::string& frame) {
  int rows_left = std::max(os::front::terminal_rows().value_or(INT32_MAX) - 1, 1);
  std::string text = "\033[H\033[?7l";
  std::istringstream lines(frame);
  for (std::string line; rows_left > 0 && std::getline(lines, line); --rows_left)
    text += "\033[K" + line + '\n';
  return text + "\033[?7h\033[J";
}

}  // namespace

int top(const std::string& name, std::optional<double> delay_seconds,
        std::optional<int64_t> frames) {
  const std::chrono::duration<double> delay(
      std::clamp(delay_seconds.value_or(1), kLeastDelay, 1e9));
  const bool is_terminal = os::front::is_terminal(stdout);
  Report earlier;
  for (int64_t shown = 0; shown != frames && std::cout; ++shown) {
    if (shown > 0) std::this_thread::sleep_for(delay);
    Report report = fetch_report(name);
    const std::string frame = frame_of(name, report, earlier);
    std::cout << (is_terminal ? for_terminal(frame) : (shown > 0 ? "\n" : "") + frame)
              << std::flush;
    earlier = std::move(report);
  }
  return std::cout ? 0 : 1;
}

}  // namespace polypool::cli
