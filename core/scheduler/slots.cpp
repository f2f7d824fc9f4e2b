// Slots: who may run.
//
// A worker holds a slot while it has tasks; without one it stays warm. Two kinds of task lend
// theirs, since they wait for something that may need it: a task that has children in its own pool,
// and a stream that waits for its consumer.
#include <algorithm>

#include "scheduler/scheduler.hpp"

namespace polypool::sched {
namespace {

Worker* lender_for(const Client& client) {
  Worker* parent = client.parent;
  return parent && parent->holds_slot && !parent->borrower ? parent : nullptr;
}

}  // namespace

bool Scheduler::has_slot_for(const Client& client) const {
  return slots_in_use_ < slots() || lender_for(client);
}

void Scheduler::take_slot(Worker& worker, const Client& client) {
  worker.lender = lender_for(client);
  worker.holds_slot = true;
  ++slot_holders_;
  ++worker.kind->busy;
  if (worker.lender) {
    worker.lender->borrower = &worker;
    recall(*worker.lender, 1);
    recall_waiting(*worker.lender);
  } else {
    ++slots_in_use_;
  }
}

void Scheduler::give_up_slot(Worker& worker) {
  worker.holds_slot = false;
  --slot_holders_;
  --worker.kind->busy;
  Worker* lender = std::exchange(worker.lender, nullptr);
  Worker* borrower = std::exchange(worker.borrower, nullptr);
  if (lender) {
    lender->borrower = borrower;
    settle(*lender);
  }
  if (borrower) borrower->lender = lender;
  if (!lender && !borrower) --slots_in_use_;
}

void Scheduler::count_paused(Task& task, bool paused) {
  if (task.paused == paused) return;
  task.paused = paused;
  task.worker->paused += paused ? 1 : -1;
  if (paused) task.worker->paused_at = now_;
  task.worker->slot_wanted_at = kNever;
}

// A stream that goes on does not wait for a slot, since whoever has it may be waiting for the
// stream. For that while, the pool runs more tasks than it has slots.
void Scheduler::set_paused(Task& task, bool paused) {
  Worker& worker = *task.worker;
  count_paused(task, paused);
  if (!paused && worker.lends_for) {
    stop_lending(worker);
    take_slot(worker, departed_);
  }
  paused ? recall_waiting(worker) : settle(worker);
}

// True if that freed a slot for a task that waits.
bool Scheduler::lend_a_slot() {
  if (rotation_.empty() && in_doorway_ == 0) return false;
  for (Worker& worker : pausing_) {
    Task& stream =
        *std::ranges::find_if(worker.tasks, [](const Task& task) { return task.paused; });
    // Most pauses are short, and each loan may start a worker.
    worker.slot_wanted_at = std::min(worker.slot_wanted_at, now_);
    if (!stream.has_lent && now_ < worker.slot_wanted_at + kFirstLoan) {
      dispatch_by(worker.slot_wanted_at + kFirstLoan);
      continue;
    }
    stream.has_lent = true;
    worker.lends_for = stream.client;
    ++lenders_;
    ++stream.client->lending;
    update_rotation(*stream.client);
    give_up_slot(worker);
    index(worker);
    return true;
  }
  return false;
}

void Scheduler::stop_lending(Worker& worker) {
  Client& client = *std::exchange(worker.lends_for, nullptr);
  --lenders_;
  --client.lending;
  update_rotation(client);
}

// Each paused stream keeps a whole worker, so a client's further streams wait beyond this many.
int64_t Scheduler::most_lending() const { return std::max<int64_t>(16, 4 * limits_.max_workers); }

}  // namespace polypool::sched
