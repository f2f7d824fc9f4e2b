// What a private pool and a shared pool's client have in common: tasks go in, and events come out
// to inboxes.
//
// No thread stands between a caller and a worker. Whichever thread is in here pumps: it collects
// replies, hands out work, and arms the wake-ups that sleepers need. One sleeper holds the bell,
// which workers ring directly. For any others they wake the pool's own thread, which pumps.
//
// compose.cpp  from a caller's bytes to a task, outside the lock
// pool.cpp     tasks in, events out
// notes.cpp    lines, logs, and the events that listeners get
// upkeep.cpp   what the pool's own thread does for both kinds of pool
// waiting.cpp  the ways to wait
#pragma once

#include <mutex>

#include "pool/inbox.hpp"
#include "pool/request.hpp"
#include "pool/trace.hpp"

namespace polypool {

enum class Milestone : uint8_t {
  Ready = TP_WATCH_READY,
  Closed = TP_WATCH_CLOSED,
  Room = TP_WATCH_ROOM,
  Reloaded,  // watching for it starts a reload
};

class Pool {
 public:
  // While the pool closes, a stream that is not read for this long is cancelled.
  static constexpr Nanos kUnreadStream = 3s;

  Pool(const Pool&) = delete;
  virtual ~Pool() = default;

  // Then the pool belongs to a parent process, and nothing else here may be called.
  bool forked() const { return generation_ != os::fork_generation(); }

  virtual std::shared_ptr<const Script> prepare(const std::string& path, std::string_view options,
                                                const std::string& origin) = 0;
  virtual const Profile& profile() const = 0;
  virtual const options::Sizing& sizing() const = 0;
  virtual const char* warning() const { return nullptr; }
  // JSON, in C's spelling. An interval starts where the last one ended.
  virtual std::string statistics(bool interval) = 0;
  void close(Nanos drain_time);
  // Cancels what is left and ends the pool's thread. Inboxes stay usable.
  virtual void shut_down() = 0;

  const std::shared_ptr<Heap>& heap() const { return heap_; }
  const std::shared_ptr<Ledger>& ledger() const { return ledger_; }
  // From now on JSON can refer to it, until it is struck off.
  void list_share(const std::shared_ptr<Share>& share);
  void strike_share(uint64_t id);
  // The argument is the request's bytes, then `data`. `request` may be null.
  Submission compose(const std::shared_ptr<const Brief>& brief, Request* request, int32_t format,
                     std::string_view data);
  // `brief` with the request's terms and shares.
  std::shared_ptr<const Brief> amend(const std::shared_ptr<const Brief>& brief,
                                     const Request& request);

  // TP_OK, TP_PENDING while the task waits for room, or TP_CALLER_RUNS. A refusal throws.
  tp_status submit(Inbox& inbox, uint64_t tag, Submission submission, Manner manner);
  bool cancel(Inbox& inbox, uint64_t tag, bool even_if_running);
  bool started(Inbox& inbox, uint64_t tag);
  void acknowledge(Inbox& inbox, uint64_t tag, int32_t count);
  // `client` picks whose workers must be ready, in a server.
  void watch(Inbox& inbox, Milestone milestone, uint64_t tag, sched::Client* client = nullptr);
  // `client` picks whose tasks and workers, in a server.
  void listen(Inbox& inbox, uint32_t topics, uint64_t tag, sched::Client* client = nullptr);
  void flush_trace();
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
  // Until none of its tasks is pending.
  bool wait_for_end(Inbox& inbox, Nanos timeout);
  bool wait_for_room(Inbox& inbox, Nanos timeout);
  virtual void thread_ended(uint64_t /*ticket*/, const std::string& /*reason*/) {}

 protected:
  using Lock = std::unique_lock<std::mutex>;

  struct Watch {
    Inbox* inbox;
    uint64_t tag;
    Milestone milestone;
    sched::Client* client;
    uint64_t number = 0;  // of the reload, or of the question that a shared pool's client has asked
  };

  struct Listener {
    Inbox* inbox;
    uint64_t tag;
    uint32_t topics;
    sched::Client* client;
    size_t open_event = 0;  // the place in its inbox of a TP_EVENT_TASKS that may grow
  };

  Pool() = default;
  // Those that neither a server nor a scheduler acts on.
  void adopt_options(const options::PoolOptions& options);

  // Each of these is called with the lock. Those that take it may let go of it for a while.
  virtual void pump() = 0;
  // Whether a pump would find anything. Cheap enough to spin on.
  virtual bool has_news() = 0;
  virtual tp_status accept(Lock& lock, std::unique_ptr<Job> job) = 0;
  // Ends the job with this outcome, as far as that can be done without waiting. Pump afterwards.
  virtual bool stop(Job& job, bool even_if_running, const Outcome& outcome) = 0;
  virtual bool cancel_unstarted(Lock& lock, Job& job) = 0;
  virtual bool has_started(Lock& lock, Job& job) = 0;
  virtual void resume_stream(Job& job, uint8_t count) = 0;
  virtual void begin_closing(Nanos drain_time) = 0;
  virtual std::optional<Outcome> reached(Watch& watch) = 0;
  virtual void on_enter(Inbox& /*inbox*/) {}
  virtual void on_leave(Inbox& /*inbox*/) {}
  virtual void on_new_topics() {}

  Lock acquire();
  void deliver(Inbox& inbox, Event event);
  // Any event of a job but its last. `item` counts from the first that a batch has left.
  void deliver_message(Job& job, uint8_t type, Outcome message, uint16_t item = 0);
  // Whether its lines and logs are dropped now.
  static bool is_flooded(const Job& job);
  void count_dropped(const Job& job, int64_t lines) { dropped_lines_[&job] += lines; }

  // What any listener, or the trace, wants.
  uint32_t topics() const { return topics_; }
  void publish_task(const sched::Client* client, const Title& title, const TaskRecord& record);
  // `facts` is MessagePack.
  void publish_worker(uint8_t type, const std::string& facts,
                      const std::function<bool(const sched::Client&)>& concerns);
  void drop_listeners(const std::function<bool(const Listener&)>& leaves);
  // The outcome of some items of a job that is part of a series.
  void report(Job& job, Event event);
  // The job's last event.
  void conclude(Job& job, Outcome outcome);
  // Its inbox hears no more of it.
  void detach(Job& job);
  tp_status make_errand(std::unique_ptr<Job> job);
  void set_waits_for_room(Job& job, bool waits);
  void answer_watches();
  // Cancels what the maps that have failed no longer need. Not from inside the scheduler.
  void tend_maps();
  // The Listen bits that today's sleepers need.
  uint32_t wake_ups_wanted() const;
  bool wait(Lock& lock, Inbox& inbox, Nanos timeout, const std::function<bool()>& done);

  // For the pool's own thread. Each returns when to call it again. The first takes no lock.
  Nanos trim_heap();
  Nanos keep_time(Lock& lock);
  // When that thread has ended.
  void give_back_memory();

  static Outcome cancelled();
  static Error closed_error();

  const std::shared_ptr<Alarm> alarm_ = std::make_shared<Alarm>();
  os::Bell bell_;
  std::vector<Watch> watches_;

 private:
  friend class batch::Map;
  friend class Errand;

  std::shared_ptr<Share> listed_share(uint64_t id);
  std::unique_ptr<Job> make_job(Inbox& inbox, uint64_t tag, Submission submission, Manner manner);
  void require_free_tag(const Inbox& inbox, uint64_t tag) const;
  bool runs_inline(const Inbox& inbox, const Brief& brief) const;
  tp_status admit(Lock& lock, std::unique_ptr<Job> job);
  tp_status submit_piece(Lock& lock, Series& series, std::unique_ptr<Job> job);
  bool stop_any(Job& job, bool even_if_running);
  bool stop_series(Series& series, bool even_if_running, uint64_t from_position = 0);
  void leave_series(Inbox& inbox, uint64_t tag, bool even_if_running);
  void deliver_note(Job& job, Event note);
  void tell_of_dropped_lines(Job& job);
  void update_topics();
  void watch_open_batches();
  Nanos flush_open_batches(Lock& lock, Nanos now);
  Nanos cancel_unread_streams(Nanos now);

  const os::Bell& bell_of(const Inbox& inbox) const {
    return inbox.own_bell ? *inbox.own_bell : bell_;
  }
  void notify(Inbox& inbox);
  void take_events(Inbox& inbox, std::vector<Event>& batch);
  void set_on_descriptor(Inbox& inbox, bool on);
  bool spin(Lock& lock, const std::function<bool()>& done);
  void sleep(Lock& lock, Inbox& inbox, Nanos deadline, const std::function<bool()>& done);

  const uint32_t generation_ = os::fork_generation();
  const std::shared_ptr<Heap> heap_ = std::make_shared<Heap>(alarm_);
  const std::shared_ptr<Ledger> ledger_ = std::make_shared<Ledger>();
  std::atomic<bool> is_closing_{false};
  std::atomic<bool> watches_batches_{false};
  bool runs_inline_ = false;
  Nanos trim_at_{};  // the pool's own thread's

  std::mutex mutex_;  // for all below, the inboxes, and the pool that derives from this
  std::unordered_map<uint64_t, std::weak_ptr<Share>> shares_;
  std::vector<batch::Map*> maps_;
  bool maps_need_tending_ = false;
  Nanos flush_at_{};
  std::unordered_map<Job*, Nanos> paused_streams_;  // and since when
  std::unordered_map<const Job*, int64_t> dropped_lines_;
  std::vector<Listener> listeners_;
  std::optional<Trace> trace_;
  uint32_t topics_ = 0;
  uint64_t errands_ = 0;
  Nanos closing_since_ = kNever;
  Inbox* bell_sleeper_ = nullptr;
  bool bell_given_away_ = false;  // for good: its owner may keep reading a copy
  int other_sleepers_ = 0;
};

}  // namespace polypool
