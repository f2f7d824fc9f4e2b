// A pool whose workers belong to this process: a scheduler, joined to channels and processes.
//
// local_pool.cpp  what callers ask of it
// pump.cpp        the round of collecting and handing out, on any thread
// replies.cpp     what workers send
// actions.cpp     what the scheduler decides
// supervisor.cpp  starts, deaths and timers, on the pool's own thread
//
// Each other file here is one feature, and says which at its top.
#pragma once

#include <list>
#include <set>

#include "local/statistics.hpp"
#include "local/worker.hpp"
#include "pool/pool.hpp"

namespace polypool::local {

// A private pool has one, and a shared pool one for each connection.
struct Client : sched::Client {
  explicit Client(Profile profile) : profile(std::move(profile)) {}

  const Profile profile;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<Kind>>
      kinds;  // by language and origin
  std::set<std::shared_ptr<Kind>> limited_kinds;
  std::vector<Kind*> warming;
  std::optional<Outcome> warm_up_failure;
};

class LocalPool final : public Pool, private sched::Driver {
 public:
  // `shared_name` is given by a server, which adds its clients itself.
  explicit LocalPool(Profile profile, std::string shared_name = "");
  ~LocalPool() override;

  std::shared_ptr<const Script> prepare(const std::string& path, std::string_view options,
                                        const std::string& origin) override;
  const Profile& profile() const override { return clients_.front().profile; }
  const options::Sizing& sizing() const override { return sizing_; }
  std::string statistics(bool interval) override;
  void shut_down() override;
  void thread_ended(uint64_t ticket, const std::string& reason) override;

  // A client in the process group of a worker is a task of this same pool.
  Client& add_client(Profile profile, os::Pid process_group);
  // Cancels its tasks. Its scripts must not be submitted again.
  void remove_client(Client& client);
  std::shared_ptr<const Script> prepare_for(Client& client, const std::string& path,
                                            std::string_view options, const std::string& origin);
  // While it does not read its results, its tasks wait.
  void hold(Client& client, bool held);
  bool has_tasks();
  int64_t tasks_of(const Client& client);
  // With null, for the pool's whole life.
  std::string statistics_for(const Client* reader_of_interval);

 private:
  static constexpr Nanos kMemoryCheck = 10ms;

  // The results of a batch's items that came in a row, which go out as one event.
  struct Run {
    Job* job = nullptr;
    std::string list;
    uint16_t items = 0;
  };

  // Of one run of a task.
  struct Timing {
    const Worker* worker = nullptr;  // null if it never started
    Nanos began{};
    Nanos run{};
    Nanos load{};
  };

  struct Broadcast {
    std::unique_ptr<Job> whole;
    std::shared_ptr<Kind> kind;
    std::shared_ptr<const Warmup> replay;
    std::set<Job*> parts{};  // that have not ended
    std::optional<Outcome> failure{};
  };

  struct Reloads {
    uint64_t begun = 0;
    uint64_t ended = 0;
    Outcome outcome;  // of the last that ended
    bool is_wanted = false;
    int mishaps = 0;
    std::vector<std::shared_ptr<Kind>> lost;  // trials to start again
  };

  struct Floor {
    std::weak_ptr<Kind> last_lost;
    Nanos backoff{};
    Nanos not_before{};
  };

  // local_pool.cpp
  tp_status accept(Lock& lock, std::unique_ptr<Job> job) override;
  bool stop(Job& job, bool even_if_running, const Outcome& outcome) override;
  bool cancel_unstarted(Lock& lock, Job& job) override;
  bool has_started(Lock& lock, Job& job) override;
  void resume_stream(Job& job, uint8_t count) override;
  void begin_closing(Nanos drain_time) override;
  std::optional<Outcome> reached(Watch& watch) override;
  std::optional<Outcome> readiness_of(const Client& client);
  void on_enter(Inbox& inbox) override;
  void on_leave(Inbox& inbox) override;
  void warm_up(Client& client);

  // kinds.cpp
  const std::shared_ptr<Kind>& kind_for(Client& client, const std::string& language,
                                        const std::string& origin);
  std::shared_ptr<Kind> limited_kind_for(Client& client, Kind& general, const Script& script);
  bool has_old_code(Kind& kind);
  void replace_holders_of_old(Kind& kind, const std::string& script);
  void dismiss_if_forsaken(Kind& kind);

  // pump.cpp
  void pump() override;
  bool has_news() override;
  void read_clock();
  void collect(size_t most_workers = SIZE_MAX);
  void hand_out();
  void touch(Worker& worker);
  bool arm();

  // replies.cpp
  bool collect(Worker& worker);
  void receive(Worker& worker, const channel::Header& header);
  void receive_ready(Worker& worker, const worker::Ready& ready);
  void receive_warmup(Worker& worker, const Outcome& outcome);
  void receive_message(Worker& worker, const worker::Message& message);
  void receive_result(Worker& worker, const channel::Header& header);
  void receive_item(Job& job, const worker::Result& result, const channel::Header& header);
  void pass_items(Job& job, uint8_t type, Outcome outcome, uint16_t items);
  void end_run();

  // actions.cpp
  sched::Worker& start(sched::Kind& kind) override;
  bool offer(sched::Worker& worker, sched::Task& task) override;
  bool take_back(sched::Worker& worker, sched::Task& task) override;
  bool has_claimed(sched::Worker& worker, sched::Task& task) override;
  Nanos started_at(sched::Worker& worker, sched::Task& task) override;
  sched::Task* split(sched::Task& batch, uint16_t keep) override;
  void ask_to_stop(sched::Worker& worker, sched::Task& task) override;
  void call_roll(sched::Worker& worker) override;
  void interrupt(sched::Worker& worker) override;
  void retire(sched::Worker& worker) override;
  void kill(sched::Worker& worker, sched::KillCause cause) override;
  void leave_doorway(sched::Task& task) override;
  void end(sched::Task& task, Outcome outcome) override;
  void release(sched::Task& task) override;
  void kill_for(Worker& worker, Reason reason, std::string explanation);
  void kill_unloaded(Worker& worker, Outcome doom);
  void wear_out(Worker& worker, Reason reason);

  // supervisor.cpp
  Nanos supervise();
  void launch_workers(Lock& lock);
  void watch_process(Worker& worker);
  void watch_socket(Worker& worker);
  void launch_thread(Worker& worker);
  void carry_out_kills();
  void bury_workers();
  void bury(Worker& worker);
  Nanos watch_starts();
  void watch_memory();
  Nanos watch_memory(Worker& worker);
  void abandon_threads();
  void look_at_memory_by(Nanos time);
  void call_supervisor() { has_chores_ = supervisor_due_ = true; }

  // templates.cpp
  std::shared_ptr<Template> template_for(Lock& lock, const Worker& worker);
  bool ask_for_fork(Lock& lock, Worker& worker);
  void hear_of_fork(Worker& worker);
  void forsake_fork(Worker& worker);
  Nanos watch_fork(Worker& worker);
  void tend_templates();

  // reload.cpp
  std::optional<Outcome> reload_outcome(Watch& watch);
  bool is_old(const Worker& worker) const;
  void tend_reload();
  void start_trial(Kind& family);
  void start_first_wave();
  bool judge_wave();
  void wear_out_an_old_one(const Kind& kind);
  bool start_next_wave();
  void on_failed_trial(Worker& worker);
  void end_reload(const Outcome& outcome);

  // floor.cpp
  void note_loss(const Worker& worker);
  Kind* kind_for_floor();
  Nanos keep_floor();

  // broadcast.cpp
  std::shared_ptr<const Warmup> replay_of(const Job& job);
  void broadcast(std::unique_ptr<Job> whole);
  // The job that its caller knows.
  Job& addressee_of(Job& job);
  void end_part(Job& part, Outcome outcome);
  void end_broadcast(uint64_t number);
  void stop_broadcast(const Job& whole, const Outcome& outcome);

  // output.cpp
  bool open_outlets(Worker& worker);
  void watch_outlets(Worker& worker);
  void read_outlets(Worker& worker);
  void print(Job& job, uint8_t event, std::string_view bytes);
  void finish_printing(Job& job);

  // accounts.cpp
  Timing timing_so_far(const Job& job) const;
  void publish(const Job& job, uint64_t id, tp_status status, const Timing& timing);
  void publish(const Worker& worker, uint8_t type, const nlohmann::ordered_json& facts);
  void account_for_end(const Job& job, tp_status status);
  void account_for_start(const Worker& worker);
  void account_for_lost_runs(const Worker& worker);
  void account_for_exit(const Worker& worker);
  Outcome with_blame(const Job& job, Outcome outcome) const;

  const options::Sizing sizing_;
  const std::string shared_name_;
  const os::Lifeline lifeline_;
  sched::Scheduler scheduler_;
  Statistics statistics_;
  Nanos now_{};

  std::list<Client> clients_;
  std::map<std::string, std::weak_ptr<Kind>> kinds_;           // by identity
  std::map<std::string, std::weak_ptr<sched::Quota>> quotas_;  // by script
  std::vector<std::shared_ptr<Template>> templates_;
  std::vector<std::unique_ptr<Worker>> workers_;
  WorkerList<&Worker::speaking_hook> speaking_;
  WorkerList<&Worker::touched_hook> touched_;
  uint64_t pumps_ = 0;
  uint32_t armed_ = 0;  // the Listen bits that all who may speak were asked for
  Run run_;
  std::optional<std::pair<Job*, Outcome>> unsendable_;  // fails after this dispatch
  Inbox* thread_host_ = nullptr;
  struct {
    const Job* job = nullptr;  // while its result ends it
    Timing timing;
  } answered_;
  std::unordered_map<const Job*, std::array<std::string, 2>> unfinished_lines_;
  std::map<uint64_t, Broadcast> broadcasts_;
  uint64_t broadcast_numbers_ = 0;
  Reloads reloads_;
  Floor floor_;

  bool supervisor_due_ = false;
  bool has_chores_ = false;  // workers to launch, signal or bury
  bool watches_starts_ = false;
  Nanos memory_due_ = kNever;
  std::atomic<bool> alarm_has_rung_{false};
  Nanos supervisor_wakes_at_ = kNever;
  std::unique_ptr<os::EventLoop> supervisor_;
};

}  // namespace polypool::local
