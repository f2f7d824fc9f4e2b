// A worker's end of its channel: what stands behind polypool_worker.h.
#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "channel/channel.hpp"
#include "channel/spinner.hpp"
#include "worker/protocol.hpp"

namespace polypool::worker {

// What a worker needs to join its pool.
struct Invitation {
  os::Fd memory;
  os::Fd socket;
  os::Fd bell;
};

class Session {
 public:
  struct Entry {
    std::string path;
    std::optional<std::string> name;
    bool loaded = false;
  };

  struct Claim {
    uint32_t job = 0;
    uint32_t entry = 0;
    uint8_t flags = 0;
    uint8_t format = 0;
    std::string_view argument;
  };

  explicit Session(Invitation invitation);

  const std::string& config() const { return config_; }
  int64_t value_limit() const { return value_limit_; }
  int32_t concurrency() const { return static_cast<int32_t>(concurrency_); }
  int socket() const { return channel_.socket(); }

  int32_t next(int64_t timeout_ms);
  const Claim& claim() const { return claim_; }
  const Entry* entry(int32_t number);

  void begin(int32_t job);
  bool cancelled(int32_t job) const;
  tp_status wait_room(int32_t job, int64_t timeout_ms);
  void send(int32_t job, int32_t type, int32_t format, std::string_view data);
  void finish(int32_t job, tp_status status, int32_t format, std::string_view data);
  void last_words(std::string_view record);

 private:
  struct Running {
    bool active = false;
    uint8_t flags = 0;
    uint32_t entry = 0;
    uint32_t items = 0;
    Nanos began{};
  };

  int32_t look();
  bool take(const channel::Header& header);
  int32_t listen_and_look();
  void release_argument();
  bool is_full() const { return spent_ || jobs_[kPreloadSeat].active || running_ >= concurrency_; }
  Running* running(int32_t job);
  void start_clock(uint32_t job);
  void write(const channel::Header& header, std::string_view payload = {});
  void write_value(channel::Header header, const char* name, int32_t format, std::string_view data);
  void end(uint32_t job, tp_status status, int32_t format, std::string_view data);

  os::Fd bell_;
  channel::Channel channel_;
  std::string config_;
  uint32_t concurrency_ = 1;
  int64_t value_limit_ = 0;
  int64_t retire_memory_ = 0;
  std::optional<os::MemoryGauge> gauge_;

  // The job-taking thread's.
  channel::Spinner spinner_;
  Claim claim_;

  std::mutex mutex_;  // for the channel and all below
  std::unordered_map<uint32_t, Entry> entries_;
  std::vector<Running> jobs_{1};
  uint32_t running_ = 0;
  uint32_t seen_notices_ = 0;
  bool holds_argument_ = false;
  bool worked_since_sleep_ = false;
  bool spent_ = false;
  bool hung_up_ = false;
};

}  // namespace polypool::worker
