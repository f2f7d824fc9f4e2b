// What a private pool and a shared pool's client have in common: tasks go in, and events come out
// to inboxes.
//
// No thread stands between a caller and a worker. Whichever thread is in here pumps: it collects
// replies, hands out work, and arms the wake-ups that sleepers need. One sleeper holds the bell,
// which workers ring directly. For any others they wake the pool's own thread, which pumps.
#pragma once

#include <mutex>

#include "pool/inbox.hpp"

namespace polypool {

enum class Milestone : uint8_t { Ready = TP_WATCH_READY, Closed = TP_WATCH_CLOSED };

class Pool {
 public:
  Pool(const Pool&) = delete;
  virtual ~Pool() = default;

  // Then the pool belongs to a parent process, and nothing else here may be called.
  bool forked() const { return generation_ != os::fork_generation(); }

  virtual std::shared_ptr<const Script> prepare(const std::string& path,
                                                std::string_view options) = 0;
  virtual const options::Sizing& sizing() const = 0;
  virtual const char* warning() const { return nullptr; }
  // JSON, in C's spelling.
  virtual std::string statistics() = 0;
  virtual void close(Nanos drain_time) = 0;
  // Cancels what is left and ends the pool's thread. Inboxes stay usable.
  virtual void shut_down() = 0;

  // TP_OK, or TP_PENDING while the task waits for room. A refusal throws.
  tp_status submit(Inbox& inbox, std::shared_ptr<const Script> script, uint64_t tag, int32_t format,
                   std::string_view data);
  bool cancel(Inbox& inbox, uint64_t tag, bool even_if_running);
  bool started(Inbox& inbox, uint64_t tag);
  void acknowledge(Inbox& inbox, uint64_t tag, int32_t count);
  // `client` picks whose workers must be ready, in a server.
  void watch(Inbox& inbox, Milestone milestone, uint64_t tag, sched::Client* client = nullptr);
  // Nothing at the timeout.
  std::optional<Outcome> await(Milestone milestone, Nanos timeout);

  void enter(Inbox& inbox);
  // After this, the inbox may be freed. Its tasks are cancelled, or go on detached.
  void leave(Inbox& inbox, bool cancel_tasks);
  os::Fd descriptor(Inbox& inbox);
  void drain(Inbox& inbox, int64_t timeout_ms, std::vector<Event>& batch);
  // As drain, for a consumer that does its own spinning. It never waits.
  void poll(Inbox& inbox, bool about_to_sleep, std::vector<Event>& batch);
  bool wait_for_event(Inbox& inbox, Nanos timeout);
  bool wait_for_room(Inbox& inbox, Nanos timeout);
  virtual void thread_ended(uint64_t /*ticket*/, const std::string& /*reason*/) {}

 protected:
  using Lock = std::unique_lock<std::mutex>;

  struct Watch {
    Inbox* inbox;
    uint64_t tag;
    Milestone milestone;
    sched::Client* client;
  };

  Pool() = default;

  // Each of these is called with the lock. Those that take it may let go of it for a while.
  virtual void pump() = 0;
  // Whether a pump would find anything. Cheap enough to spin on.
  virtual bool has_news() = 0;
  virtual tp_status accept(Lock& lock, std::unique_ptr<Job> job) = 0;
  virtual bool stop(Lock& lock, Job& job, bool even_if_running) = 0;
  virtual bool has_started(Lock& lock, Job& job) = 0;
  virtual void resume_stream(Job& job, uint16_t count) = 0;
  virtual std::optional<Outcome> reached(const Watch& watch) = 0;
  virtual void on_enter(Inbox& /*inbox*/) {}
  virtual void on_leave(Inbox& /*inbox*/) {}

  Lock acquire();
  void deliver(Inbox& inbox, Event event);
  // The job's last event.
  void conclude(Job& job, Outcome outcome);
  void set_waits_for_room(Job& job, bool waits);
  void answer_watches();
  // The Listen bits that today's sleepers need.
  uint32_t wake_ups_wanted() const;
  bool wait(Lock& lock, Inbox& inbox, Nanos timeout, const std::function<bool()>& done);

  static Outcome cancelled();
  static Error closed_error();

  os::Bell bell_;
  std::vector<Watch> watches_;

 private:
  void notify(Inbox& inbox);
  void set_on_descriptor(Inbox& inbox, bool on);
  bool spin(Lock& lock, const std::function<bool()>& done);
  void sleep(Lock& lock, Inbox& inbox, Nanos deadline, const std::function<bool()>& done);

  const uint32_t generation_ = os::fork_generation();
  std::mutex mutex_;
  Inbox* bell_sleeper_ = nullptr;
  bool bell_given_away_ = false;  // for good: its owner may keep reading a copy
  int other_sleepers_ = 0;
};

}  // namespace polypool
