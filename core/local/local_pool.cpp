#include "local/local_pool.hpp"

namespace polypool::local {

using State = sched::Worker::State;

LocalPool::LocalPool(Profile profile, std::string shared_name)
    : sizing_(profile.options().sizing),
      shared_name_(std::move(shared_name)),
      scheduler_(sizing_.limits, os::usable_cpus(), *this),
      statistics_(os::now()),
      supervisor_(std::make_unique<os::EventLoop>([this] { return supervise(); })) {
  if (shared_name_.empty()) adopt_options(profile.options());
  alarm_->plug([this] {
    alarm_has_rung_ = true;
    supervisor_->wake();
  });
  if (shared_name_.empty()) add_client(std::move(profile), 0);
}

LocalPool::~LocalPool() { shut_down(); }

Client& LocalPool::add_client(Profile profile, os::Pid process_group) {
  const Lock lock = acquire();
  Client& client = clients_.emplace_back(std::move(profile));
  for (const auto& worker : workers_) {
    if (worker->launched && worker->process && worker->process->pid() == process_group) {
      client.parent = worker.get();
    }
  }
  scheduler_.add(client);
  read_clock();
  warm_up(client);
  pump();
  return client;
}

void LocalPool::remove_client(Client& client) {
  const Lock lock = acquire();
  pump();
  scheduler_.remove(client);
  for (const auto& kind : client.limited_kinds) --kind->clients;
  for (const auto& [name, kind] : client.kinds) {
    --kind->clients;
    dismiss_if_forsaken(*kind);
  }
  if (!templates_.empty()) call_supervisor();
  statistics_.forget(&client);
  drop_listeners([&](const Listener& listener) { return listener.client == &client; });
  std::erase_if(watches_, [&](const Watch& watch) { return watch.client == &client; });
  clients_.remove_if([&](const Client& other) { return &other == &client; });
  pump();
}

void LocalPool::hold(Client& client, bool held) {
  const Lock lock = acquire();
  read_clock();
  scheduler_.hold(client, held);
  pump();
}

bool LocalPool::has_tasks() {
  const Lock lock = acquire();
  return scheduler_.open_tasks() > 0;
}

void LocalPool::warm_up(Client& client) {
  try {
    for (const std::string& language : client.profile.languages_to_warm()) {
      Kind& kind = *kind_for(client, language, "");
      client.warming.push_back(&kind);
      scheduler_.warm_up(kind);
    }
    const std::string own = client.profile.own_language();
    const bool has_floor = sizing_.limits.min_workers > 0 && !client.profile.options().runs_inline;
    if (has_floor && client.warming.empty() && !own.empty())
      client.warming.push_back(kind_for(client, own, "").get());
    if (keep_floor() != kNever) call_supervisor();
  } catch (const Error& error) {
    client.warm_up_failure = failure(error);
  }
}

tp_status LocalPool::accept(Lock& /*lock*/, std::unique_ptr<Job> job) {
  // To find a worker that has just become free, a look at a few is enough.
  constexpr size_t kGlance = 4;
  const Script& script = job->script();
  job->client = script.client;
  read_clock();
  if (job->is_broadcast()) {
    broadcast(std::move(job));
    return TP_OK;
  }
  // Behind a backlog the task has to wait in any case, so finished ones can wait too.
  if (scheduler_.at_threshold()) {
    collect();
  } else if (!scheduler_.has_backlog()) {
    collect(kGlance);
  }

  using sched::Admission;
  // The caller has run no replay, and would answer from another state than the workers.
  const bool has_replays = !static_cast<const Kind&>(*job->rules->kind).replays.empty();
  const bool needs_a_worker =
      job->rules->streams || job->rules->key || job->rules->kind->quota || has_replays;
  const bool caller_can_run =
      !needs_a_worker && !job->is_list() && job->inbox->language == script.language;
  const Admission admission = scheduler_.submit(*job, caller_can_run);
  // The scheduler has the job only if it accepted it. No other may be found by what comes next.
  tp_status status = admission == Admission::Waiting ? TP_PENDING : TP_OK;
  if (admission == Admission::Queued || admission == Admission::Waiting) {
    set_waits_for_room(*job.release(), admission == Admission::Waiting);
  } else if (admission == Admission::Discarded) {
    end(*job, failure(TP_DISCARDED, "the pool is full, so it discarded the task"));
  } else if (admission == Admission::CallerRuns && job->manner == Manner::Post) {
    status = make_errand(std::move(job));
  } else {
    if (job->piece) job->piece->unlink();
    if (admission == Admission::Overloaded) account_for_end(*job, TP_OVERLOADED);
  }
  try {
    hand_out();
  } catch (const std::exception&) {
    supervisor_->wake();  // the task stays accepted, and the supervisor tries again
  }

  switch (admission) {
    case Admission::Closed: throw closed_error();
    case Admission::CallerRuns:
      if (!job) return status;
      throw Error(TP_OVERLOADED, "the pool is full, so the caller runs the task", kCallerRun);
    case Admission::Overloaded:
      throw Error(TP_OVERLOADED, "the pool is full: it holds its max_work of " +
                                     std::to_string(sizing_.limits.max_work) + " tasks");
    case Admission::TooDeep:
      throw Error(TP_INVALID,
                  "tasks may nest only " + std::to_string(sched::kMaxNesting) + " deep");
    case Admission::OwnQuota:
      throw Error(TP_INVALID, "a task of a script with a worker_limit cannot call that script");
    default: return status;
  }
}

bool LocalPool::stop(Job& job, bool even_if_running, const Outcome& outcome) {
  read_clock();
  if (job.is_broadcast()) {
    if (even_if_running) stop_broadcast(job, outcome);
    return even_if_running;
  }
  return even_if_running ? scheduler_.stop(job, outcome) : scheduler_.drop(job, outcome);
}

bool LocalPool::cancel_unstarted(Lock& /*lock*/, Job& job) { return stop(job, false, cancelled()); }

bool LocalPool::has_started(Lock& /*lock*/, Job& job) {
  if (job.is_broadcast()) return true;
  return job.place == Job::Place::Worker && (job.claimed || has_claimed(*job.worker, job));
}

void LocalPool::resume_stream(Job& job, uint8_t count) {
  static_cast<Worker*>(job.worker)->link->resume_stream(job, count);
  if (!job.paused) return;
  read_clock();
  scheduler_.set_paused(job, false);
  hand_out();
}

std::optional<Outcome> LocalPool::reached(Watch& watch) {
  switch (watch.milestone) {
    case Milestone::Closed:
      return scheduler_.closed() && templates_.empty() ? std::optional(success()) : std::nullopt;
    case Milestone::Reloaded: return reload_outcome(watch);
    case Milestone::Room:
      if (scheduler_.closing()) return failure(closed_error());
      return scheduler_.has_room() ? std::optional(success()) : std::nullopt;
    case Milestone::Ready: break;
  }
  return readiness_of(watch.client ? static_cast<Client&>(*watch.client) : clients_.front());
}

std::optional<Outcome> LocalPool::readiness_of(const Client& client) {
  if (client.warm_up_failure) return client.warm_up_failure;
  for (const auto& worker : workers_) {
    const bool is_undecided =
        worker->state == State::Starting || (worker->doom && !worker->reported_ready);
    if (is_undecided && std::ranges::count(client.warming, worker->kind) > 0) return std::nullopt;
  }
  for (const Kind* kind : client.warming) {
    if (kind->start_failure) return kind->start_failure;
  }
  return scheduler_.closing() ? failure(closed_error()) : success();
}

void LocalPool::on_enter(Inbox& inbox) {
  if (thread_host_ || inbox.language != "js" || !shared_name_.empty() ||
      !clients_.front().profile.options().threads)
    return;
  thread_host_ = &inbox;
  call_supervisor();
  pump();
}

void LocalPool::on_leave(Inbox& inbox) {
  if (thread_host_ == &inbox) abandon_threads();
}

void LocalPool::begin_closing(Nanos drain_time) {
  read_clock();
  collect();
  scheduler_.close(drain_time);
  hand_out();
}

void LocalPool::shut_down() {
  if (!supervisor_) return;
  close(0ns);
  {
    // Their host is the thread that is about to block.
    const Lock lock = acquire();
    abandon_threads();
  }
  await(Milestone::Closed, kNever);
  give_back_memory();
  supervisor_->stop([] {});
  const Lock lock = acquire();
  supervisor_.reset();
}

}  // namespace polypool::local
