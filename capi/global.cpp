// The process's one global pool.
#include <future>

#include "handles.hpp"
#include "os/libraries.hpp"
#include "scheduler/scheduler.hpp"

using namespace polypool;
using namespace polypool::capi;

namespace {

enum class Claim : uint8_t { None, Sought, Granted };
std::atomic<Claim> claim = Claim::None;

// Each copy of the library has statics of its own. Of two that seek the claim at once, at least one
// sees the other. Call it without a lock, as it takes the loader's.
void claim_for_this_copy() {
  Claim before = Claim::None;
  if (!claim.compare_exchange_strong(before, Claim::Sought) && before == Claim::Granted) return;
  for (const os::Export& other : os::exports_of_other_libraries("tp_global_claimed")) {
    if (!reinterpret_cast<decltype(&tp_global_claimed)>(other.address)()) continue;
    Claim sought = Claim::Sought;
    claim.compare_exchange_strong(sought, Claim::None);
    throw Error(TP_INVALID, "this process has its global pool in another copy of the library, " +
                                other.library + "; load that in place of the one in " +
                                os::text_of(os::library_directory()) +
                                ", or create a private pool");
  }
  claim = Claim::Granted;
}

void close_global_pool() {
  std::unique_lock lock(process->mutex);
  if (!process->global) return;
  const bool is_shared = process->global->is_shared;
  const std::shared_ptr<Pool> pool = *process->global->pool.load();
  lock.unlock();
  if (pool->forked()) return;
  if (is_shared) return pool->flush_trace();
  pool->close(0ns);
  pool->await(Milestone::Closed, kNever);
}

// So that workers run their teardown hooks. It comes after the host's atexit handlers, which may
// still use the pool. A signal handler may call exit with a lock held, so another thread does it.
void close_at_exit() {
  guarded(nullptr, [] {
    const auto closing = std::make_shared<std::packaged_task<void()>>(close_global_pool);
    const std::future<void> closed = closing->get_future();
    os::Thread([closing] { (*closing)(); }).detach();
    closed.wait_for(sched::Scheduler::kExitTime + 1s);
  });
}

}  // namespace

tp_status tp_global(tp_pool** pool, tp_error** error) {
  return guarded(error, [&] {
    tp_pool*& out = output(pool, "pool");
    claim_for_this_copy();
    const std::lock_guard lock(process->mutex);
    if (!process->global) {
      process->global = open_pool(profile_for(process->global_options, true, process->hosts), true);
      os::on_exit(close_at_exit);
    }
    out = process->global;
  });
}

tp_status tp_global_configure(const char* options, tp_error** error) {
  return guarded(error, [&] {
    claim_for_this_copy();
    const std::lock_guard lock(process->mutex);
    if (process->global)
      throw Error(TP_INVALID, "the global pool is in use, so it is too late to configure it");
    process->global_options = profile_for(text_or_empty(options), true, {}).options_json();
  });
}

int32_t tp_global_claimed() { return claim != Claim::None; }
