// A pool whose workers belong to this process: a scheduler, joined to channels and processes.
//
// local_pool.cpp  what callers ask of it
// pump.cpp        the round of collecting and handing out, on any thread
// replies.cpp     what workers send
// actions.cpp     what the scheduler decides
// supervisor.cpp  starts, deaths and timers, on the pool's own thread
#pragma once

#include <list>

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
  std::string statistics() override;
  void shut_down() override;
  void thread_ended(uint64_t ticket, const std::string& reason) override;

  // A client in the process group of a worker is a task of this same pool.
  Client& add_client(Profile profile, pid_t process_group);
  // Cancels its tasks. Its scripts must not be submitted again.
  void remove_client(Client& client);
  std::shared_ptr<const Script> prepare_for(Client& client, const std::string& path,
                                            std::string_view options, const std::string& origin);
  // While it does not read its results, its tasks wait.
  void hold(Client& client, bool held);
  bool has_tasks();

 private:
  static constexpr Nanos kMemoryCheck = 10ms;

  // The results of a batch's items that came in a row, which go out as one event.
  struct Run {
    Job* job = nullptr;
    std::string list;
    uint16_t items = 0;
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
  const std::shared_ptr<Kind>& kind_for(Client& client, const std::string& language,
                                        const std::string& origin);
  void replace_stale_workers(Kind& kind, const std::string& path);
  void warm_up(Client& client);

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
  void kill_for(Worker& worker, std::string reason);

  // supervisor.cpp
  Nanos supervise();
  void launch_workers(Lock& lock);
  void watch_process(Worker& worker);
  void watch_socket(Worker& worker);
  void launch_thread(Worker& worker);
  void carry_out_kills();
  void bury_workers();
  void watch_memory();
  Nanos watch_memory(Worker& worker);
  void abandon_threads();
  void look_at_memory_by(Nanos time);
  void call_supervisor() { has_chores_ = supervisor_due_ = true; }

  const options::Sizing sizing_;
  const std::string shared_name_;
  const os::Fd own_process_;
  sched::Scheduler scheduler_;
  Statistics statistics_;
  Nanos now_{};

  std::list<Client> clients_;
  std::map<std::string, std::weak_ptr<Kind>> kinds_;  // by identity
  std::vector<std::unique_ptr<Worker>> workers_;
  WorkerList<&Worker::speaking_hook> speaking_;
  WorkerList<&Worker::touched_hook> touched_;
  uint64_t pumps_ = 0;
  uint32_t armed_ = 0;  // the Listen bits that all who may speak were asked for
  Run run_;
  std::optional<std::pair<Job*, Outcome>> unsendable_;  // fails after this dispatch
  Inbox* thread_host_ = nullptr;

  bool supervisor_due_ = false;
  bool has_chores_ = false;  // workers to launch, signal or bury
  Nanos memory_due_ = kNever;
  std::atomic<bool> alarm_has_rung_{false};
  Nanos supervisor_wakes_at_ = kNever;
  std::unique_ptr<os::EventLoop> supervisor_;
};

}  // namespace polypool::local
