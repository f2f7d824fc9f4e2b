// The pool's own thread: it starts and buries workers, keeps the timers, and pumps when nobody
// else does.
#include "local/local_pool.hpp"
#include "worker/joining.hpp"

namespace polypool::local {
namespace {

using channel::kTrimAfter;

constexpr Nanos kMemoryCheck = 10ms;

}  // namespace

Nanos LocalPool::supervise() {
  Lock lock = acquire();
  supervisor_wakes_at_ = {};  // nobody need wake it while it is awake
  Nanos memory_due = kNever;
  do {
    launch_workers(lock);
    read_clock();
    collect();
    bury_workers();
    scheduler_.run_timers();
    memory_due = watch_memory();
    hand_out();
    carry_out_kills();
  } while (
      std::ranges::any_of(workers_, [](const auto& worker) { return worker->exit.has_value(); }));
  return supervisor_wakes_at_ = std::min(scheduler_.next_wake(), memory_due);
}

void LocalPool::launch_workers(Lock& lock) {
  // By index, since others add workers while the lock is let go.
  for (size_t i = 0; i < workers_.size(); ++i) {  // NOLINT(modernize-loop-convert)
    Worker& worker = *workers_[i];
    const bool is_thread = worker.own_kind->launch.thread;
    if (worker.launched || (is_thread && !thread_host_ && !worker.kill_due)) continue;
    try {
      if (worker.kill_due) throw closed_error();
      is_thread ? launch_thread(worker) : launch_process(lock, worker);
      worker.socket_watch.emplace(*supervisor_, worker.link->channel().socket(), [this, &worker] {
        if (!os::silence(worker.link->channel().socket())) worker.socket_watch.reset();
        const Lock inner = acquire();
        read_clock();
        collect(worker);
      });
    } catch (const std::exception&) {
      if (!lock) lock.lock();
      worker.exit = {failure(current_error())};
    }
    worker.launched = true;
  }
}

void LocalPool::launch_process(Lock& lock, Worker& worker) {
  lock.unlock();
  worker.spawn(bell_.far.get(), own_process_.get());
  lock.lock();
  const auto on_exit = [this, &worker] {
    // libuv allows itself false alarms, and reaping kills.
    if (!os::wait_readable(worker.process->exit_fd(), 0ns)) return;
    const os::ExitStatus status = worker.process->reap();
    const Lock inner = acquire();
    read_clock();
    collect(worker);
    worker.exit = worker.explain_exit(status, os::describe(status));
  };
  if (worker.process->exit_fd() < 0) {
    worker.exit = worker.explain_exit({}, os::describe({}));  // the host has reaped it already
    return;
  }
  worker.exit_watch.emplace(*supervisor_, worker.process->exit_fd(), on_exit);
  if (sizing_.max_memory != sched::kUnlimited) worker.gauge.emplace(worker.process->pid());
}

void LocalPool::launch_thread(Worker& worker) {
  worker.ticket =
      worker::issue_ticket({os::Fd::copy_of(worker.link->channel().memory_fd()),
                            std::move(worker.far_socket), os::Fd::copy_of(bell_.far.get())});
  deliver(*thread_host_, {worker.ticket, TP_EVENT_START_THREAD, success()});
}

void LocalPool::thread_ended(uint64_t ticket, const std::string& reason) {
  const Lock lock = acquire();
  for (const auto& worker : workers_) {
    if (ticket == 0 || worker->ticket != ticket || worker->exit) continue;
    read_clock();
    collect(*worker);
    worker->exit = worker->explain_exit({}, reason);
    call_supervisor();
  }
  worker::tear_up(ticket, true);
  pump();
}

// Nobody is left to stop the threads, or to say when they have ended.
void LocalPool::abandon_threads() {
  thread_host_ = nullptr;
  for (const auto& worker : workers_) {
    if (worker->ticket == 0 || worker->exit) continue;
    worker->link->ask_to_quit();
    worker::tear_up(worker->ticket, false);
    worker->exit = {failure(TP_WORKER_DIED, "the queue that ran this pool's threads was freed")};
    call_supervisor();
  }
  pump();
}

void LocalPool::carry_out_kills() {
  for (const auto& worker : workers_) {
    if (!worker->launched || !std::exchange(worker->kill_due, false)) continue;
    if (worker->process) worker->process->kill_group();
    if (worker->ticket != 0 && thread_host_) {
      deliver(*thread_host_, {worker->ticket, TP_EVENT_STOP_THREAD, success()});
    }
  }
}

void LocalPool::bury_workers() {
  std::erase_if(workers_, [&](const auto& worker) {
    if (!worker->exit) return false;
    if (worker->state == Worker::State::Starting)
      worker->own_kind->start_failure = worker->exit->outcome;
    scheduler_.exited(*worker, *worker->exit);
    // A child that the host forked may hold a copy of this socket.
    if (worker->link) os::hang_up(worker->link->channel().socket());
    return true;
  });
}

// Enforces max_memory, and gives back the arenas of idle workers. Returns when to look again.
Nanos LocalPool::watch_memory() {
  Nanos due = kNever;
  for (const auto& worker : workers_) {
    if (worker->deaf || worker->state == Worker::State::Killed) continue;
    if (worker->gauge && !worker->tasks.empty()) {
      due = std::min(due, now_ + kMemoryCheck);
      const int64_t resident = worker->gauge->resident_bytes();
      if (resident <= sizing_.max_memory) continue;
      kill_for(*worker, "for using " + std::to_string(resident) +
                            " bytes of memory, above the max_memory of " +
                            std::to_string(sizing_.max_memory));
    } else if (worker->reported_ready && worker->tasks.empty() &&
               worker->link->channel().has_arenas()) {
      if (now_ < worker->active_at + kTrimAfter) {
        due = std::min(due, worker->active_at + kTrimAfter);
      } else {
        worker->link->channel().trim(true);
      }
    }
  }
  return due;
}

}  // namespace polypool::local
