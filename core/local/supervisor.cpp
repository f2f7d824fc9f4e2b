// The pool's own thread: it starts and buries workers, keeps the timers, and pumps when nobody
// else does.
#include "base/at_exit.hpp"
#include "local/local_pool.hpp"
#include "worker/joining.hpp"

namespace polypool::local {
namespace {

// Starting a program blocks until it is loaded, so a few threads share a burst of them.
void spawn_side_by_side(const std::vector<Worker*>& workers, int bell, int host,
                        std::vector<std::optional<Error>>& errors) {
  constexpr size_t kMostThreads = 8;
  std::atomic<size_t> next{0};
  const auto spawn_some = [&] {
    for (size_t index = next++; index < workers.size(); index = next++) {
      try {
        workers[index]->spawn(bell, host);
      } catch (const std::exception&) {
        errors[index] = current_error();
      }
    }
  };
  std::vector<os::Thread> helpers;
  try {
    helpers.reserve(kMostThreads);
    while (helpers.size() + 1 < std::min(workers.size(), kMostThreads))
      helpers.emplace_back(spawn_some);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads do it too
  }
  spawn_some();
  for (os::Thread& helper : helpers) helper.join();
}

}  // namespace

Nanos LocalPool::supervise() {
  const Nanos trim_due = trim_heap();
  Lock lock = acquire();
  supervisor_wakes_at_ = {};  // nobody need wake it while it is awake
  const Nanos upkeep_due = keep_time(lock);
  Nanos own_due = kNever;
  do {
    const bool has_chores = std::exchange(has_chores_, false);
    const AtExit unless_done([&] { has_chores_ |= has_chores && std::uncaught_exceptions() > 0; });
    if (has_chores) launch_workers(lock);
    read_clock();
    collect();
    if (has_chores) {
      carry_out_kills();
      bury_workers();
    }
    scheduler_.run_timers();
    tend_reload();
    own_due = std::min(watch_starts(), keep_floor());
    tend_templates();
    if (alarm_has_rung_.exchange(false) || memory_due_ <= now_) watch_memory();
    armed_ = 0;
    hand_out();
  } while (has_chores_);
  supervisor_due_ = false;
  return supervisor_wakes_at_ =
             std::min({scheduler_.next_wake(), memory_due_, trim_due, upkeep_due, own_due});
}

void LocalPool::launch_workers(Lock& lock) {
  std::vector<Worker*> processes;
  std::vector<Worker*> forks;
  const auto attempt = [&](Worker& worker, const auto& step) {
    try {
      step();
    } catch (const std::exception&) {
      worker.exit = {failure(current_error())};
    }
    worker.launched = true;
  };
  for (const auto& worker : workers_) {
    if (worker->outlets) watch_outlets(*worker);
    if (worker->launched) continue;
    if (worker->kill_due) {
      attempt(*worker, [&] { worker->exit = worker->explain_exit({}, "ended"); });
    } else if (worker->own_kind->launch.forks && !worker->is_spawned) {
      forks.push_back(worker.get());
    } else if (!worker->own_kind->launch.thread) {
      processes.push_back(worker.get());
    } else if (thread_host_) {
      attempt(*worker, [&] { launch_thread(*worker); });
    }
  }
  for (Worker* worker : forks) {
    if (!ask_for_fork(lock, *worker)) processes.push_back(worker);
  }
  if (processes.empty()) return;

  std::vector<std::optional<Error>> errors(processes.size());
  lock.unlock();
  spawn_side_by_side(processes, bell_.far_end.get(), lifeline_.fd(), errors);
  lock.lock();
  for (size_t index = 0; index < processes.size(); ++index) {
    attempt(*processes[index], [&] {
      if (errors[index]) throw Error(*errors[index]);
      watch_process(*processes[index]);
    });
  }
}

void LocalPool::watch_process(Worker& worker) {
  const auto on_exit = [this, &worker] {
    // libuv allows itself false alarms, and reaping kills.
    if (!os::wait_readable(worker.process->exit_fd(), 0ns)) return;
    const os::ExitStatus status = worker.process->reap();
    const Lock inner = acquire();
    read_clock();
    collect(worker);
    worker.exit_status = status;
    worker.exit = worker.explain_exit(status, os::describe(status));
    call_supervisor();
  };
  if (worker.process->exit_fd() < 0) {
    worker.exit = worker.explain_exit({}, os::describe({}));  // the host has reaped it already
    return;
  }
  worker.exit_watch.emplace(*supervisor_, worker.process->exit_fd(), on_exit);
  if (sizing_.max_memory != sched::kUnlimited) {
    worker.gauge.emplace(worker.process->pid());
    look_at_memory_by(now_);
  }
  watch_socket(worker);
}

void LocalPool::watch_socket(Worker& worker) {
  worker.socket_watch.emplace(*supervisor_, worker.link->channel().socket(), [this, &worker] {
    if (!os::silence(worker.link->channel().socket())) worker.socket_watch.reset();
    const Lock inner = acquire();
    read_clock();
    collect(worker);
    const bool is_draining =
        worker.own_kind->launch.drains_on_sigterm && worker.link->got_sigterm();
    if (is_draining && !worker.spent) wear_out(worker, Reason::Sigterm);
  });
}

void LocalPool::launch_thread(Worker& worker) {
  watch_socket(worker);
  worker.ticket =
      worker::issue_ticket({std::move(worker.far_ends), os::Fd::copy_of(bell_.far_end.get())});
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
    if (worker->kill_due && worker->line) forsake_fork(*worker);
    if (!worker->launched) continue;
    if (std::exchange(worker->interrupt_due, false) && worker->process)
      worker->process->send_signal(worker->interrupt_signal);
    if (!std::exchange(worker->kill_due, false)) continue;
    if (worker->process) worker->process->kill_group();
    if (worker->ticket != 0 && thread_host_) {
      deliver(*thread_host_, {worker->ticket, TP_EVENT_STOP_THREAD, success()});
    }
  }
}

void LocalPool::bury_workers() {
  for (size_t index = 0; index < workers_.size();) {
    Worker& worker = *workers_[index];
    if (worker.reported_ready && worker.launched) worker.early_stderr = {};
    if (!worker.exit) {
      ++index;
      continue;
    }
    bury(worker);
    workers_.erase(workers_.begin() + static_cast<ptrdiff_t>(index));
  }
}

void LocalPool::bury(Worker& worker) {
  const bool never_started = !worker.reported_ready && (worker.alive() || worker.doom);
  if (never_started && worker.speaks_for_its_kind())
    worker.own_kind->start_failure = worker.exit->outcome;
  if (!worker.reason) worker.reason = never_started ? Reason::StartFailed : Reason::Crash;
  for (sched::Task& task : worker.tasks) finish_printing(static_cast<Job&>(task));
  account_for_lost_runs(worker);
  note_loss(worker);
  scheduler_.exited(worker, *worker.exit);
  account_for_exit(worker);
  if (std::exchange(worker.on_trial, false)) on_failed_trial(worker);
  // A child that the host forked may hold a copy of this socket.
  if (worker.link) os::hang_up(worker.link->channel().socket());
}

// Enforces start_timeout. Returns when to look again.
Nanos LocalPool::watch_starts() {
  if (!watches_starts_) return kNever;
  Nanos next = kNever;
  for (const auto& worker : workers_) {
    if (!worker->alive() || worker->corrupt) continue;
    if (worker->line) next = std::min(next, watch_fork(*worker));
    const Launch& launch = worker->own_kind->launch;
    const bool is_starting = worker->state == Worker::State::Starting;
    const Nanos since = is_starting ? worker->started_at : worker->link->loading_since();
    const Nanos due = after(since, launch.start_timeout);
    if (due > now_) {
      next = std::min(next, due);
      continue;
    }
    const std::string what = is_starting ? "starting the " + launch.language + " worker"
                                         : std::string("loading the script");
    kill_unloaded(*worker,
                  failure(TP_LOAD_FAILED, what + " took longer than the start_timeout of " +
                                              in_ms(launch.start_timeout)));
  }
  return next;
}

void LocalPool::look_at_memory_by(Nanos time) {
  if (time >= memory_due_) return;
  memory_due_ = time;
  supervisor_due_ = true;
}

void LocalPool::watch_memory() {
  memory_due_ = kNever;
  for (const auto& worker : workers_) {
    if (worker->corrupt || worker->state == Worker::State::Killed) continue;
    const Nanos due = watch_memory(*worker);
    memory_due_ = std::min(memory_due_, due);
  }
}

// Enforces max_memory, and lets the worker give back what nobody needs. Returns when to look again.
Nanos LocalPool::watch_memory(Worker& worker) {
  Link& link = *worker.link;
  Nanos due = link.channel().tell_gone_segments() ? kNever : now_ + sched::Scheduler::kTick;
  link.channel().flush();
  if (worker.tidy_at <= now_) {
    // In this order, so that the last look also reads which of its segments have gone.
    const bool holds_memory = link.holds_memory();
    collect(worker);
    worker.tidy_at = holds_memory ? now_ + Heap::kTrimAfter : kNever;
    if (holds_memory) link.notice();
  }
  due = std::min(due, worker.tidy_at);
  if (!worker.gauge || worker.tasks.empty()) return due;
  if (const auto resident = worker.gauge->above(sizing_.max_memory)) {
    kill_for(worker, Reason::Memory,
             "for using " + std::to_string(*resident) +
                 " bytes of memory, above the max_memory of " + std::to_string(sizing_.max_memory));
  }
  return std::min(due, now_ + kMemoryCheck);
}

}  // namespace polypool::local
