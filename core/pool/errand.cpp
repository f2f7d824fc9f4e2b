#include "pool/errand.hpp"

#include <polypool_worker.h>

#include <algorithm>

namespace polypool {

Errand::Errand(std::shared_ptr<Pool> pool, Inbox& inbox, uint64_t tag)
    : Desk(pool->heap()), pool_(std::move(pool)) {
  const Pool::Lock lock = pool_->acquire();
  // A cancelled one has no inbox, and its tag may be in use again.
  while (!inbox.errands.empty() && !inbox.errands.front()->inbox) inbox.errands.pop_front();
  const auto found = std::ranges::find_if(
      inbox.errands, [&](const auto& errand) { return errand->inbox && errand->tag == tag; });
  if (found == inbox.errands.end())
    throw Error(TP_INVALID, "no task with this tag waits for its caller");
  const Script& script = (*found)->script();
  entry_ = {script.path, script.options.name};
  config_ = pool_->profile().config(script.language);
  value_limit_ = pool_->sizing().max_value_size;
  job_ = std::move(*found);
  inbox.errands.erase(found);
}

Errand::~Errand() { Errand::deliver_result(0, Pool::cancelled()); }

int32_t Errand::next(int64_t /*timeout_ms*/) {
  if (std::exchange(taken_, true)) return finished_ ? TP_NEXT_EXIT : TP_NEXT_NOTHING;
  claim_ = {1, 0, TP_JOB_FIRST, job_->format, job_->argument.bytes()};
  return TP_NEXT_JOB;
}

bool Errand::cancelled(int32_t /*job*/) {
  if (forked() || finished_) return false;
  const Pool::Lock lock = pool_->acquire();
  return !job_->inbox;
}

std::shared_ptr<Segment> Errand::share(uint64_t id) {
  const Segments& shares = job_->brief->shares;
  const auto found = std::ranges::find(shares, id, &Segment::id);
  return found == shares.end() ? nullptr : *found;
}

std::string_view Errand::context_of(int32_t /*job*/) {
  const options::Context& context = job_->brief->context;
  return context ? *context : std::string_view();
}

// What it prints and logs is in its caller's process already.
bool Errand::wants(int32_t /*job*/, int32_t event) {
  return event == TP_EVENT_PROGRESS && job_->script().options.progress;
}

void Errand::deliver_message(int32_t /*job*/, uint8_t event, Outcome message) {
  const Pool::Lock lock = pool_->acquire();
  pool_->deliver_message(*job_, event, std::move(message));
}

void Errand::deliver_result(int32_t /*job*/, Outcome result) {
  const Pool::Lock lock = pool_->acquire();
  finished_ = true;
  if (job_->is_broadcast() && result.status == TP_OK)
    pool_->deliver_message(*job_, TP_EVENT_REPLY, std::exchange(result, success()));
  pool_->conclude(*job_, std::move(result));
}

}  // namespace polypool
