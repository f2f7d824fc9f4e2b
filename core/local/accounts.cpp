// What the pool tells of itself: statistics, events, and who is to blame for an error.
#include <nlohmann/json.hpp>

#include "local/local_pool.hpp"
#include "value/msgpack.hpp"

namespace polypool::local {
namespace {

using nlohmann::ordered_json;
using State = sched::Worker::State;

// Unless the job has not started, or was taken back.
const Worker* worker_that_runs(const Job& job) {
  if (job.place != Job::Place::Worker) return nullptr;
  const auto* worker = static_cast<const Worker*>(job.worker);
  const bool has_it = worker->link->holds(job) && worker->link->has_claimed(job);
  return job.claimed || has_it ? worker : nullptr;
}

// Only a job with a timeout has a clock. Any other began about when the one before it ended.
Nanos likely_start(const Worker& worker, const Job& job) {
  const Nanos timed = worker.link->holds(job) ? worker.link->started_at(job) : kNever;
  return timed != kNever ? timed : std::max(job.submitted, worker.active_at);
}

const char* state_of(const Worker& worker) {
  if (worker.state == State::Starting) return "starting";
  if (!worker.alive() || worker.spent) return "leaving";
  return worker.tasks.empty() ? "idle" : "busy";
}

ordered_json facts_of(const Worker& worker) {
  return {{"worker", worker.serial},
          {"pid", worker.pid()},
          {"language", worker.own_kind->launch.language}};
}

}  // namespace

// For a job that has given no result.
LocalPool::Timing LocalPool::timing_so_far(const Job& job) const {
  const Worker* worker = worker_that_runs(job);
  if (!worker) return {nullptr, now_, 0ns, 0ns};
  const Nanos began = std::min(likely_start(*worker, job), now_);
  return {worker, began, now_ - began, 0ns};
}

void LocalPool::publish(const Job& job, uint64_t id, tp_status status, const Timing& timing) {
  const Worker* worker = timing.worker;
  publish_task(job.client, job.script().title,
               {.id = id,
                .started_ms = to_ms(timing.began),
                .wait_ms = to_ms(timing.began - job.submitted),
                .load_ms = to_ms(timing.load),
                .run_ms = to_ms(timing.run),
                .status = status,
                .worker = worker ? static_cast<int32_t>(worker->serial) : 0,
                .pid = worker ? worker->pid() : 0,
                .tries = job.deaths + (worker ? 1 : 0)});
}

void LocalPool::account_for_end(const Job& job, tp_status status) {
  statistics_.ended(job.script().tally, status, job.items);
  if (!(topics() & TP_TOPIC_TASKS)) return;
  const Timing timing = answered_.job == &job ? answered_.timing : timing_so_far(job);
  for (uint16_t item = 0; item < job.items; ++item) publish(job, job.order + item, status, timing);
}

// The script's own errors have a stack that says all this.
Outcome LocalPool::with_blame(const Job& job, Outcome outcome) const {
  const Worker* worker = worker_that_runs(job);
  const bool is_doom = worker && worker->doom && outcome.status == TP_LOAD_FAILED;
  if (outcome.status != TP_TIMEOUT && outcome.status != TP_WORKER_DIED && !is_doom) return outcome;

  const Title& title = job.script().title;
  const int tries = job.deaths + (worker ? 1 : 0);
  ErrorRecord record = read_error_record(outcome.status, outcome.data.bytes());
  record.message += " (script " + title.script + ", ";
  record.message += title.name.empty() ? "default function" : "function " + title.name;
  if (worker) {
    record.message += ", worker " + std::to_string(worker->serial);
    record.message += " with pid " + std::to_string(worker->pid());
  }
  record.message += ", " + std::to_string(tries) + (tries == 1 ? " try)" : " tries)");
  add_field(record, "script", pack_value(title.script));
  add_field(record, "function", pack_value(title.name));
  if (worker) add_field(record, "worker", pack_value(worker->serial));
  if (worker) add_field(record, "pid", pack_value(worker->pid()));
  add_field(record, "tries", pack_value(tries));
  return {outcome.status, TP_FORMAT_MSGPACK, write_error_record(record, kErrorAllowance)};
}

void LocalPool::publish(const Worker& worker, uint8_t type, const ordered_json& facts) {
  std::string packed;
  ordered_json::to_msgpack(facts, packed);
  const Kind* family = &worker.own_kind->family();
  publish_worker(type, packed, [&](const sched::Client& client) {
    const auto is_family = [&](const auto& entry) { return entry.second.get() == family; };
    return std::ranges::any_of(static_cast<const Client&>(client).kinds, is_family);
  });
}

void LocalPool::account_for_start(const Worker& worker) {
  statistics_.worker_started();
  if (!(topics() & TP_TOPIC_WORKERS)) return;
  ordered_json facts = facts_of(worker);
  facts["started_ms"] = to_ms(worker.started_at);
  facts["load_ms"] = to_ms(worker.ready_at - worker.started_at);
  publish(worker, TP_EVENT_WORKER_START, facts);
}

// Before the scheduler hears of the exit.
void LocalPool::account_for_lost_runs(const Worker& worker) {
  for (const sched::Task& task : worker.tasks) {
    const Job& job = static_cast<const Job&>(task);
    const Timing timing = timing_so_far(job);
    if (timing.worker)
      statistics_.ran(job.script().tally, timing.began - job.submitted, timing.run);
  }
}

void LocalPool::account_for_exit(const Worker& worker) {
  const Reason reason = worker.reason.value_or(Reason::Crash);
  statistics_.worker_exited(reason);
  if (!(topics() & TP_TOPIC_WORKERS)) return;
  const Outcome& outcome = worker.exit->outcome;
  ordered_json facts = facts_of(worker);
  facts["reason"] = kReasonNames.at(static_cast<size_t>(reason));
  facts["message"] = read_error_record(outcome.status, outcome.data.bytes()).message;
  facts["exit_code"] = worker.exit_status.code;
  facts["signal"] = worker.exit_status.signal;
  facts["tasks"] = worker.finished;
  publish(worker, TP_EVENT_WORKER_EXIT, facts);
}

std::string LocalPool::statistics(bool interval) {
  return statistics_for(interval ? &clients_.front() : nullptr);
}

std::string LocalPool::statistics_for(const Client* reader_of_interval) {
  const Lock lock = acquire();
  pump();
  int64_t running = 0;
  std::map<std::string, int> languages;
  std::vector<os::Pid> pids;
  ordered_json states = ordered_json::array();
  for (const auto& worker : workers_) {
    const Job* first = nullptr;
    for (const sched::Task& task : worker->tasks) {
      const Job& job = static_cast<const Job&>(task);
      if (!worker_that_runs(job)) continue;
      ++running;
      if (!first) first = &job;
    }
    ++languages[worker->own_kind->launch.language];
    if (worker->launched && worker->process) pids.push_back(worker->process->pid());
    ordered_json& state = states.emplace_back(facts_of(*worker));
    state["state"] = state_of(*worker);
    state["finished"] = worker->finished;
    state["script"] = first ? first->script().title.script : "";
    state["name"] = first ? first->script().title.name : "";
    state["for_ms"] = to_ms(first ? timing_so_far(*first).run : now_ - worker->active_at);
  }
  ordered_json report = {{"queued", scheduler_.open_tasks() - running}, {"running", running}};
  statistics_.add_to(report, reader_of_interval, now_,
                     sizing_.limits.core_workers * sizing_.concurrency);
  report["slots"] = scheduler_.slots();
  report["workers"] = languages;
  report["pids"] = pids;
  report["worker_states"] = std::move(states);
  add_ledger(report, *ledger());
  return report.dump();
}

int64_t LocalPool::tasks_of(const Client& client) {
  const Lock lock = acquire();
  return client.load + std::ssize(client.doorway);
}

}  // namespace polypool::local
