// A shared pool, as its client sees it. It decides nothing: tasks go to the server, and their
// events come back.
#pragma once

#include "os/event_loop.hpp"
#include "pool/pool.hpp"
#include "shared/dial.hpp"
#include "shared/protocol.hpp"

namespace polypool::shared {

class RemotePool final : public Pool {
 public:
  RemotePool(Profile profile, std::string name);
  ~RemotePool() override;

  std::shared_ptr<const Script> prepare(const std::string& path, std::string_view options) override;
  const options::Sizing& sizing() const override { return first_sizing_; }
  const char* warning() const override { return warning_.empty() ? nullptr : warning_.c_str(); }
  std::string statistics() override;
  void close(Nanos drain_time) override;
  void shut_down() override;

 private:
  struct Connection {
    Line line;
    std::array<uint64_t, kEntries> defined{};  // script numbers
    std::optional<os::EventLoop::Watch> watch{};
  };

  void pump() override;
  bool has_news() override;
  tp_status accept(Lock& lock, std::unique_ptr<Job> job) override;
  bool stop(Lock& lock, Job& job, bool even_if_running) override;
  bool has_started(Lock& lock, Job& job) override;
  void resume_stream(Job& job, uint16_t count) override;
  std::optional<Outcome> reached(const Watch& watch) override;

  Wire& connect();
  void disconnect(const std::string& why);
  void exchange_frames(Wire& wire);
  void receive(const channel::Header& header, Outcome outcome);
  // Sends a frame with `send`, which is given the request's number, and waits for the reply.
  Outcome request(Lock& lock, const std::function<void(uint64_t)>& send);
  bool ask(Lock& lock, Frame question, const Job& job);
  void cancel_all();
  Nanos turn();

  const Profile profile_;
  const Address address_;
  options::Sizing first_sizing_;  // of the first server; a later one enforces its own
  std::string warning_;
  std::atomic<uint64_t> scripts_{0};

  std::unique_ptr<Connection> connection_;
  std::vector<std::unique_ptr<Connection>> ended_;  // for the loop's thread to free
  std::unordered_map<uint64_t, std::unique_ptr<Job>> jobs_;
  std::unordered_map<uint64_t, Inbox*> requests_;
  uint64_t numbers_ = kReadyNumber;
  std::optional<Outcome> ready_;
  bool closing_ = false;
  Nanos cancel_at_ = kNever;
  bool trims_ = false;
  std::unique_ptr<os::EventLoop> loop_;
};

}  // namespace polypool::shared
