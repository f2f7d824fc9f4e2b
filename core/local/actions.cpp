// What the scheduler decides, done to channels and processes.
#include "batch/list.hpp"
#include "local/local_pool.hpp"

namespace polypool::local {
namespace {

Worker& own(sched::Worker& worker) { return static_cast<Worker&>(worker); }
Job& own(sched::Task& task) { return static_cast<Job&>(task); }

}  // namespace

sched::Worker& LocalPool::start(sched::Kind& kind) {
  call_supervisor();
  Worker& worker = *workers_.emplace_back(
      std::make_unique<Worker>(static_cast<Kind&>(kind), sizing_, heap(), alarm_));
  touch(worker);
  return worker;
}

bool LocalPool::offer(sched::Worker& given, sched::Task& task) {
  Worker& worker = own(given);
  Job& job = own(task);
  if (!worker.link) return false;
  touch(worker);
  if (worker.gauge) look_at_memory_by(now_ + kMemoryCheck);
  try {
    if (job.piece && job.piece->done > 0) {
      job.argument = std::string(batch::after(job.argument.bytes(), job.piece->done));
      job.piece->done = 0;
    }
    const bool needs_outlets = job.script().options.output && worker.own_kind->prints_to_pipes();
    worker.refused_offer = (needs_outlets && !open_outlets(worker)) || !worker.link->offer(job);
    return !worker.refused_offer;
  } catch (const std::exception&) {
    if (!unsendable_) unsendable_.emplace(&job, failure(current_error()));
    return false;
  }
}

bool LocalPool::take_back(sched::Worker& worker, sched::Task& task) {
  return own(worker).link->take_back(own(task));
}

bool LocalPool::has_claimed(sched::Worker& worker, sched::Task& task) {
  return own(worker).link->has_claimed(own(task));
}

Nanos LocalPool::started_at(sched::Worker& worker, sched::Task& task) {
  return own(worker).link->started_at(own(task));
}

sched::Task* LocalPool::split(sched::Task& batch, uint16_t keep) {
  Job& job = own(batch);
  if (job.place == Job::Place::Worker) keep = own(*job.worker).link->limit_batch(job, keep);
  if (keep == job.items) return nullptr;

  const Piece& piece = *job.piece;
  const std::string_view list = job.argument.bytes();
  const std::string_view others = batch::after(list, piece.done + keep);
  auto rest = std::make_unique<Job>();
  rest->items = job.items - keep;
  rest->brief = job.brief;
  rest->inbox = job.inbox;
  rest->tag = job.tag;
  rest->argument = std::string(others);
  rest->piece = std::make_unique<Piece>(*rest, piece.series, piece.position + keep, true);
  if (job.inbox) piece.series.pieces.push_back(*rest->piece);
  job.argument = std::string(list.substr(0, list.size() - others.size()));
  return rest.release();
}

void LocalPool::ask_to_stop(sched::Worker& worker, sched::Task& task) {
  own(worker).link->ask_to_stop(own(task));
}

void LocalPool::call_roll(sched::Worker& worker) {
  own(worker).owes_frame = true;
  own(worker).link->call_roll();
  touch(own(worker));
}

void LocalPool::interrupt(sched::Worker& worker) {
  own(worker).interrupt_due = true;
  call_supervisor();
}

void LocalPool::retire(sched::Worker& given) {
  Worker& worker = own(given);
  worker.reason = scheduler_.closing() ? Reason::Closed : Reason::Idle;
  if (worker.spent) worker.reason = worker.evicted ? Reason::Evicted : worker.worn_for;
  if (!worker.reported_ready) return kill(worker, sched::KillCause::Other);
  worker.link->ask_to_quit();
}

void LocalPool::kill(sched::Worker& given, sched::KillCause cause) {
  Worker& worker = own(given);
  const bool is_deaf = cause == sched::KillCause::Deaf;
  worker.at_fault |= is_deaf;
  if (worker.killed_for.empty() && worker.reason) worker.killed_for = "as it was not needed";
  if (!worker.reason) {
    worker.reason = is_deaf ? Reason::Unresponsive : Reason::Stopped;
    worker.killed_for = is_deaf ? "for taking no tasks" : "to stop another task that it ran";
  }
  worker.kill_due = true;
  call_supervisor();
}

void LocalPool::kill_for(Worker& worker, Reason reason, std::string explanation) {
  if (worker.killed_for.empty()) {
    worker.reason = reason;
    worker.killed_for = std::move(explanation);
  }
  worker.at_fault |= worker.alive();
  scheduler_.kill(worker, sched::KillCause::Other);
}

void LocalPool::kill_unloaded(Worker& worker, Outcome doom) {
  if (!worker.alive()) return;
  worker.doom = std::move(doom);
  kill_for(worker, Reason::StartFailed, "as it could not load");
}

void LocalPool::wear_out(Worker& worker, Reason reason) {
  if (!worker.spent) worker.worn_for = reason;
  scheduler_.wear_out(worker);
}

void LocalPool::leave_doorway(sched::Task& task) { set_waits_for_room(own(task), false); }

void LocalPool::end(sched::Task& task, Outcome outcome) {
  Job& job = own(task);
  if (job.script().options.output) finish_printing(job);
  if (outcome.status != TP_OK) outcome = with_blame(job, std::move(outcome));
  const bool was_left_out = job.bound && outcome.status == TP_DISCARDED;
  if (!was_left_out) account_for_end(job, outcome.status);
  job.bound ? end_part(job, std::move(outcome)) : conclude(job, std::move(outcome));
}

void LocalPool::release(sched::Task& task) { delete &own(task); }

}  // namespace polypool::local
