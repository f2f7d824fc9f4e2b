// What a runner works at: all that stands behind polypool_worker.h. Jobs come from a Session, over
// a channel; or from an Errand, in the caller itself. The runner's sequence is here, once for both.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "os/system.hpp"
#include "payload/draft.hpp"
#include "value/outcome.hpp"

namespace polypool::worker {

class Desk {
 public:
  struct Entry {
    std::string path;
    std::optional<std::string> name;
    bool loaded = false;
  };

  struct Claim {
    uint32_t job = 0;
    uint32_t entry = 0;
    uint8_t flags = 0;  // TP_JOB_
    uint8_t format = 0;
    std::string_view argument;
  };

  // A value as a runner gives it.
  struct Value {
    int32_t format;
    std::string_view bytes;
    Draft* draft = nullptr;  // what comes before those bytes
  };

  Desk(const Desk&) = delete;
  virtual ~Desk() = default;

  const std::string& config() const { return config_; }
  int64_t value_limit() const { return value_limit_; }
  int32_t concurrency() const { return static_cast<int32_t>(concurrency_); }
  const std::shared_ptr<Heap>& heap() const { return heap_; }

  // In a child that a task forked, the shared memory is not even mapped.
  bool forked() const { return generation_ != os::fork_generation(); }

  // These are for the one thread that takes jobs.
  virtual int32_t next(int64_t timeout_ms) = 0;
  int32_t step(int64_t timeout_ms);
  const Claim& claim() const { return claim_; }

  virtual const Entry* entry(int32_t number) = 0;
  virtual void begin(int32_t job) = 0;
  void loaded(int32_t job);
  virtual bool cancelled(int32_t job) = 0;
  virtual tp_status wait_room(int32_t job, int64_t timeout_ms) = 0;
  virtual uint64_t id_of(int32_t job) = 0;
  virtual std::string_view context_of(int32_t job) = 0;
  // Whether anyone will get such an event. Throws if the job has finished.
  virtual bool wants(int32_t job, int32_t event) = 0;
  void send(int32_t job, int32_t event, const Value& value);
  void print(int32_t job, int descriptor, std::string_view bytes);
  // A value that cannot be sent fails the job.
  void finish(int32_t job, tp_status status, const Value& value);
  void raise(int32_t job, const ErrorRecord& error);

  virtual std::shared_ptr<Segment> share(uint64_t id) = 0;
  virtual uint64_t forgotten_share() { return 0; }
  virtual int socket() const { return -1; }
  virtual void last_words(std::string_view /*record*/) {}
  virtual void interrupt_with(int /*signal*/) {}

 protected:
  explicit Desk(std::shared_ptr<Heap> heap) : heap_(std::move(heap)) {}

  virtual void deliver_message(int32_t job, uint8_t event, Outcome message) = 0;
  virtual void deliver_result(int32_t job, Outcome result) = 0;
  // Empty if the job has finished.
  virtual std::string script_of(int32_t job) = 0;

  std::string config_;
  int64_t value_limit_ = 0;
  uint32_t concurrency_ = 1;
  bool prints_in_messages_ = false;
  Claim claim_;

 private:
  // A job whose call waits for its entry to load.
  struct Waiting {
    Claim claim;
    std::string argument;  // a small one does not last in the ring
  };

  int32_t start_loading();
  int32_t call_loaded_job();
  bool is_loading(int32_t job);
  Outcome pack(const char* name, tp_status status, const Value& value);
  Outcome load_failure(int32_t job, const Outcome& cause);

  const uint32_t generation_ = os::fork_generation();
  const std::shared_ptr<Heap> heap_;
  Waiting called_;  // the job-taking thread's

  std::atomic<size_t> waiting_count_{0};
  std::mutex waiting_mutex_;  // for these two
  std::map<uint32_t, Waiting> loading_;
  std::deque<Waiting> loaded_;
};

}  // namespace polypool::worker
