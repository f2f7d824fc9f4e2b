// A pool whose workers belong to this process: a scheduler, joined to channels and processes.
//
// local_pool.cpp  what callers ask of it
// pump.cpp        the traffic with workers, on any thread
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
  std::map<std::string, std::shared_ptr<Kind>> kinds;  // by language
  std::vector<Kind*> warming;
  std::optional<Outcome> warm_up_failure;
};

class LocalPool final : public Pool, private sched::Driver {
 public:
  // `shared_name` is given by a server, which adds its clients itself.
  explicit LocalPool(Profile profile, std::string shared_name = "");
  ~LocalPool() override;

  std::shared_ptr<const Script> prepare(const std::string& path, std::string_view options) override;
  const options::Sizing& sizing() const override { return sizing_; }
  std::string statistics() override;
  void close(Nanos drain_time) override;
  void shut_down() override;
  void thread_ended(uint64_t ticket, const std::string& reason) override;

  // A client in the process group of a worker is a task of this same pool.
  Client& add_client(Profile profile, pid_t process_group);
  // Cancels its tasks. Its scripts must not be submitted again.
  void remove_client(Client& client);
  std::shared_ptr<const Script> prepare_for(Client& client, const std::string& path,
                                            std::string_view options);

 private:
  // local_pool.cpp
  tp_status accept(Lock& lock, std::unique_ptr<Job> job) override;
  bool stop(Lock& lock, Job& job, bool even_if_running) override;
  bool has_started(Lock& lock, Job& job) override;
  void resume_stream(Job& job, uint16_t count) override;
  std::optional<Outcome> reached(const Watch& watch) override;
  void on_enter(Inbox& inbox) override;
  void on_leave(Inbox& inbox) override;
  const std::shared_ptr<Kind>& kind_for(Client& client, const std::string& language);
  void replace_stale_workers(Kind& kind, const std::string& path);
  void warm_up(Client& client);

  // pump.cpp
  void pump() override;
  bool has_news() override;
  void read_clock();
  void collect();
  bool collect(Worker& worker);
  void receive(Worker& worker, const channel::Header& header);
  void receive_result(Worker& worker, const channel::Header& header, Outcome outcome);
  void hand_out();
  bool arm();
  void kill_for(Worker& worker, std::string reason);

  sched::Worker& start(sched::Kind& kind) override;
  bool offer(sched::Worker& worker, sched::Task& task) override;
  bool take_back(sched::Worker& worker, sched::Task& task) override;
  void ask_to_stop(sched::Worker& worker, sched::Task& task) override;
  void retire(sched::Worker& worker) override;
  void kill(sched::Worker& worker) override;
  void leave_doorway(sched::Task& task) override;
  void end(sched::Task& task, Outcome outcome) override;
  void release(sched::Task& task) override;

  // supervisor.cpp
  Nanos supervise();
  void launch_workers(Lock& lock);
  void launch_process(Lock& lock, Worker& worker);
  void launch_thread(Worker& worker);
  void carry_out_kills();
  void bury_workers();
  Nanos watch_memory();
  void abandon_threads();
  void call_supervisor() { supervisor_due_ = true; }

  const options::Sizing sizing_;
  const std::string shared_name_;
  const os::Fd own_process_;
  sched::Scheduler scheduler_;
  Statistics statistics_;
  Nanos now_{};

  std::list<Client> clients_;
  std::map<std::string, std::weak_ptr<Kind>> kinds_;  // by identity
  std::vector<std::unique_ptr<Worker>> workers_;
  std::optional<std::pair<Job*, Outcome>> unsendable_;  // fails after this dispatch
  Inbox* thread_host_ = nullptr;

  bool supervisor_due_ = false;
  Nanos supervisor_wakes_at_ = kNever;
  std::unique_ptr<os::EventLoop> supervisor_;
};

}  // namespace polypool::local
