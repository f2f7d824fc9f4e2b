// A shared pool, as its client sees it. It decides nothing: tasks go to the server, and their
// events come back. Only when the server falls silent does it keep the time itself.
//
// remote_pool.cpp    what callers ask of it
// remote_events.cpp  what the server sends
// remote_line.cpp    having a server, and losing it
#pragma once

#include <map>

#include "os/event_loop.hpp"
#include "pool/pool.hpp"
#include "shared/dial.hpp"
#include "shared/protocol.hpp"

namespace polypool::shared {

class RemotePool final : public Pool {
 public:
  RemotePool(Profile profile, std::string name);
  ~RemotePool() override;

  std::shared_ptr<const Script> prepare(const std::string& path, std::string_view options,
                                        const std::string& origin) override;
  const Profile& profile() const override { return profile_; }
  const options::Sizing& sizing() const override { return first_sizing_; }
  const char* warning() const override { return warning_.empty() ? nullptr : warning_.c_str(); }
  std::string statistics(bool interval) override;
  void shut_down() override;

 private:
  // What a thread that looks for a server leaves behind.
  struct Dialing {
    std::atomic<bool> done{false};
    os::Fd socket;
    std::optional<Error> error;
  };

  struct Connection {
    std::unique_ptr<Wire> wire;
    std::shared_ptr<Dialing> dialing{};        // until the wire has its socket
    std::array<uint64_t, kEntries> defined{};  // script numbers
    std::optional<os::EventLoop::Watch> watch{};
  };

  // remote_pool.cpp
  tp_status accept(Lock& lock, std::unique_ptr<Job> job) override;
  bool stop(Job& job, bool even_if_running, const Outcome& outcome) override;
  bool cancel_unstarted(Lock& lock, Job& job) override;
  bool has_started(Lock& lock, Job& job) override;
  void resume_stream(Job& job, uint8_t count) override;
  void begin_closing(Nanos drain_time) override;
  std::optional<Outcome> reached(Watch& watch) override;
  void on_leave(Inbox& inbox) override;
  void on_new_topics() override;
  void send_job(Wire& wire, Job& job, uint64_t request);
  // Sends a frame with `send`, which is given the request's number, and waits for the reply. It
  // stops waiting, and gives TP_PENDING, once the task `about` has ended.
  Outcome request(Lock& lock, const std::function<void(uint64_t)>& send, uint64_t about = 0);
  void end_job(uint64_t number, const Outcome& outcome);
  void end_all(const Outcome& outcome);

  // remote_events.cpp
  void pump() override;
  bool has_news() override;
  void exchange_frames(Wire& wire);
  void receive(Wire& wire, const channel::Header& header);
  void receive_news(const News& news, Outcome outcome);
  void receive_topic(uint8_t type, const Outcome& outcome);
  void receive_items(Job& job, const News& news, Outcome outcome);
  std::optional<tp_status> hand_back(uint64_t number, const Outcome& refusal);

  // remote_line.cpp
  void connect_first();
  Wire& connect();
  std::string introduction() const;
  void disconnect(const Outcome& outcome);
  void disconnect(const std::string& why);
  Nanos turn();
  void watch_socket(Connection& connection);
  Nanos watch_silence(Nanos now);
  void expire_overdue_jobs(Nanos now);

  const Profile profile_;
  const Address address_;
  options::Sizing first_sizing_;  // of the first server; a later one enforces its own
  options::Sizing sizing_;        // of the latest
  std::string warning_;
  std::atomic<uint64_t> scripts_{0};

  std::unique_ptr<Connection> connection_;
  std::vector<std::unique_ptr<Connection>> ended_;  // for the loop's thread to free
  std::unordered_map<uint64_t, std::unique_ptr<Job>> jobs_;
  std::unordered_map<uint64_t, Inbox*> requests_;
  std::map<uint64_t, std::optional<Outcome>> awaited_;  // by a watch's number, with the answer
  uint64_t numbers_ = kReadyNumber;
  std::optional<Outcome> ready_;
  bool closing_ = false;
  Nanos cancel_at_ = kNever;

  bool must_pump_ = false;  // in the loop's next turn
  bool has_heard_ = false;  // since the last beat
  int silent_beats_ = 0;
  Nanos beat_at_ = kNever;
  std::unique_ptr<os::EventLoop> loop_;
};

}  // namespace polypool::shared
