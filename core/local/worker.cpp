#include "local/worker.hpp"

namespace polypool::local {

Worker::Worker(Kind& kind, const options::Sizing& sizing, const std::shared_ptr<Heap>& heap,
               const std::shared_ptr<Alarm>& alarm)
    : own_kind(kind.shared_from_this()), generation(kind.family().generation) {
  try {
    os::Bell sockets;
    auto [near_courier, far_courier] = os::create_courier();
    os::Fd memory = channel::Channel::create_memory();
    far_ends = {os::Fd::copy_of(memory.get()), std::move(sockets.far_end), std::move(far_courier)};
    link.emplace(
        kind, sizing,
        channel::Ends{std::move(memory), std::move(sockets.near_end), std::move(near_courier)},
        heap, alarm);
  } catch (const Error& error) {
    corrupt = launched = true;
    exit = {failure(error)};
  }
}

void Worker::spawn(int bell, int host) {
  static_assert(worker::kMemoryFd == 3 && worker::kStderrFd == os::Fd::kLowest - 1);
  early_stderr = os::scratch_file();
  const int first_stderr = early_stderr ? early_stderr.get() : os::kStderr;
  process = std::make_unique<os::Process>(
      own_kind->launch.command,
      std::vector{-1, os::kStdout, first_stderr, far_ends.memory.get(), far_ends.socket.get(),
                  far_ends.courier.get(), bell, host, os::kStderr});
  far_ends = {};
  process->tether();
}

sched::Exit Worker::explain_exit(const os::ExitStatus& status, const std::string& how) const {
  if (doom) return {*doom, false, true};
  const Launch& launch = own_kind->launch;
  const FailureDetails details{
      .cause = last_words, .exit_code = status.code, .signal = status.signal};
  std::string message = "the " + launch.language + " worker ";
  message += killed_for.empty() ? how : "was killed " + killed_for;
  if (!last_words.empty())
    message += " after " + summary(read_error_record(TP_WORKER_DIED, last_words));
  if (reported_ready || !killed_for.empty()) {
    const bool by_chance = killed_for.empty() || reason == Reason::Unresponsive;
    return {failure(TP_WORKER_DIED, message, details), by_chance, at_fault};
  }

  message += " before it was ready (" + launch.command.argv.at(0) + ")";
  std::string output = early_stderr ? os::read_tail(early_stderr.get(), 4096) : "";
  output.erase(output.find_last_not_of(" \n") + 1);
  if (!output.empty()) message += ": " + output;
  // A program that chose to exit will do so again. A signal may have come from anywhere.
  const bool by_chance = status.code < 0 && !launch.thread;
  return {failure(status.signal != 0 ? TP_WORKER_DIED : TP_LOAD_FAILED, message, details),
          by_chance};
}

}  // namespace polypool::local
