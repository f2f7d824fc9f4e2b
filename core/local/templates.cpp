// Workers that are forked from a template. Whenever that fails, the worker is spawned instead, so
// a template's death costs only time.
#include "base/at_exit.hpp"
#include "local/local_pool.hpp"
#include "os/memory.hpp"

namespace polypool::local {

Template::Template(Kind& kind, uint64_t generation, int bell, int host)
    : kind(kind.shared_from_this()), generation(generation) {
  const std::string config = kind.launch.template_config();
  const os::Fd memory = os::create_growing_memory();
  os::write_to_memory(memory.get(), 0, config.data(), config.size());
  os::seal_memory(memory.get(), true);
  os::Fd far_end;
  std::tie(requests, far_end) = os::create_courier();
  os::Command command = kind.launch.command;
  command.argv.emplace_back("--template");
  process = std::make_unique<os::Process>(
      command, std::vector{-1, os::kStdout, os::kStderr, memory.get(), far_end.get(), -1, bell,
                           host, os::kStderr});
  process->tether();
}

bool Template::serves(const Kind& family, uint64_t wanted_generation) const {
  return !is_outdated && generation == wanted_generation && kind.lock().get() == &family;
}

os::Fd Template::ask_for_worker(const channel::Ends& ends, int early_stderr) const {
  auto [line, far_line] = os::create_courier();
  const std::array fds{ends.memory.get(), ends.socket.get(), ends.courier.get(), early_stderr,
                       far_line.get()};
  if (!os::send_parcel(requests.get(), "!", fds)) return {};
  return std::move(line);
}

std::shared_ptr<Template> LocalPool::template_for(Lock& lock, const Worker& worker) {
  Kind& family = worker.own_kind->family();
  for (const auto& mold : templates_) {
    if (mold->serves(family, worker.generation)) return mold;
  }
  std::shared_ptr<Template> mold;
  {
    const uint64_t generation = worker.generation;
    lock.unlock();
    const AtExit locked_again([&] { lock.lock(); });
    mold = std::make_shared<Template>(family, generation, bell_.far_end.get(), lifeline_.fd());
  }
  mold->exit_watch.emplace(*supervisor_, mold->process->exit_fd(), [this, &mold = *mold] {
    if (!os::wait_readable(mold.process->exit_fd(), 0ns)) return;
    mold.process->reap();
    const Lock inner = acquire();
    mold.has_exited = mold.is_outdated = true;
    mold.exit_watch.reset();
  });
  templates_.push_back(mold);
  return mold;
}

// False if it must be spawned.
bool LocalPool::ask_for_fork(Lock& lock, Worker& worker) {
  try {
    const std::shared_ptr<Template> mold = template_for(lock, worker);
    worker.early_stderr = os::scratch_file();
    os::Fd line = mold->ask_for_worker(worker.far_ends, worker.early_stderr.get());
    if (!line) return false;
    worker.line_watch.emplace(*supervisor_, line.get(), [this, &worker] {
      const Lock inner = acquire();
      read_clock();
      hear_of_fork(worker);
    });
    worker.line = std::move(line);
    worker.mold = mold;
    worker.launched = true;
    return true;
  } catch (const Error&) {
    return false;
  }
}

void LocalPool::hear_of_fork(Worker& worker) {
  if (!os::wait_readable(worker.line.get(), 0ns)) return;
  worker.line_watch.reset();
  call_supervisor();
  try {
    worker.process = os::Process::adopt(worker.line);
    if (worker.process) {
      worker.mold->last_fork_at = now_;
      worker.far_ends = {};
      worker.process->tether();
      return watch_process(worker);
    }
  } catch (const Error& error) {
    worker.exit = {failure(error)};
    return;
  }
  worker.line = {};
  worker.mold.reset();
  worker.is_spawned = true;
  worker.launched = false;
}

// For a worker that is to be killed. If it is forked later, it finds its line closed, and exits.
void LocalPool::forsake_fork(Worker& worker) {
  hear_of_fork(worker);
  if (!worker.line || worker.exit) return;
  if (worker.doom) worker.mold->process->kill_group();
  worker.line_watch.reset();
  worker.line = {};
  worker.exit = worker.explain_exit({}, "ended");
}

// A template may take any time to load, but once it has forked it must go on doing so.
Nanos LocalPool::watch_fork(Worker& worker) {
  const Nanos since = std::max(worker.mold->last_fork_at, worker.started_at);
  const Nanos due = after(since, sched::Scheduler::kDeafTime);
  if (due > now_) return due;
  worker.mold->process->kill_group();
  return kNever;
}

// A template stays while its workers live, since only it can tell how they end.
void LocalPool::tend_templates() {
  std::erase_if(templates_, [](const auto& mold) { return mold->has_exited; });
  for (const auto& mold : templates_) {
    const std::shared_ptr<Kind> kind = mold->kind.lock();
    const bool is_wanted = kind && kind->clients > 0 && mold->serves(*kind, kind->generation);
    if (mold.use_count() > 1 || (is_wanted && !scheduler_.closed())) continue;
    mold->is_outdated = true;
    mold->process->kill_group();
  }
}

}  // namespace polypool::local
