// A worker's end of its channel.
//
// session.cpp  taking jobs
// answers.cpp  what goes back
#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/brief_mutex.hpp"
#include "channel/channel.hpp"
#include "channel/spinner.hpp"
#include "os/pipe.hpp"
#include "worker/desk.hpp"
#include "worker/protocol.hpp"

namespace polypool::worker {

// What a worker needs to join its pool.
struct Invitation {
  channel::Ends ends;
  os::Fd bell;
};

class Session final : public Desk {
 public:
  explicit Session(Invitation invitation);

  int32_t next(int64_t timeout_ms) override;
  const Entry* entry(int32_t number) override;
  void begin(int32_t job) override;
  bool cancelled(int32_t job) override;
  uint64_t id_of(int32_t job) override;
  std::string_view context_of(int32_t job) override;
  bool wants(int32_t job, int32_t event) override;
  tp_status wait_room(int32_t job, int64_t timeout_ms) override;
  std::shared_ptr<Segment> share(uint64_t id) override;
  uint64_t forgotten_share() override;
  int socket() const override { return channel_.socket(); }
  void last_words(std::string_view record) override;
  void interrupt_with(int signal) override;

 private:
  struct Running {
    bool active = false;
    uint8_t flags = 0;  // the offer's
    uint32_t entry = 0;
    uint32_t items = 0;  // of a stream
    uint64_t id = 0;
    Nanos claimed{};
    Nanos began{};
    std::shared_ptr<const std::string> context{};
  };

  // The batch whose items this worker is going through.
  struct Batch {
    Offer offer;
    Entry* entry = nullptr;
    std::string list;
    std::string_view rest;  // empty unless there is one
    uint16_t taken = 0;
    Nanos last_end{};
    Nanos flushed_at{};
  };

  // session.cpp
  int32_t look();
  int32_t listen_and_look();
  bool heed_notices();
  int32_t read_frames();
  bool take(const channel::Header& header);
  bool take_offer(const Offer& offer);
  bool take_next_item();
  void start(const Offer& offer, const Entry& entry, Nanos now);
  void divert_output();
  void note_loading();
  void release_argument();
  bool is_full() const { return spent_ || jobs_[kWarmupSeat].active || running_ >= concurrency_; }
  bool can_take();
  Running* running(int32_t job);
  void start_clock(uint32_t job, Nanos now);
  channel::Seat& seat(uint32_t job) const { return channel_.shared().seats[job]; }

  // answers.cpp
  void deliver_message(int32_t job, uint8_t event, Outcome message) override;
  void deliver_result(int32_t job, Outcome result) override;
  std::string script_of(int32_t job) override;
  tp_status room_for_item(int32_t job);
  void end(uint32_t job, const Outcome& result);
  void write(const channel::Header& header, const Payload& payload = {});
  void tell_sources();
  void give_back_memory();

  os::Fd bell_;
  channel::Channel channel_;
  int64_t retire_memory_ = 0;
  bool tracks_sources_ = false;
  std::optional<os::MemoryGauge> gauge_;
  channel::Spinner spinner_;  // the job-taking thread's

  BriefMutex mutex_;  // for the channel and all below
  std::unordered_map<uint32_t, Entry> entries_;
  std::vector<Running> jobs_{1};
  Batch batch_;
  std::shared_ptr<const std::string> context_;  // the latest
  std::optional<os::Diversion> diversion_;
  uint32_t running_ = 0;
  uint32_t seen_notices_ = 0;
  uint32_t seen_roll_call_ = 0;
  std::unordered_set<uint64_t> open_shares_;
  std::vector<uint64_t> forgotten_shares_;
  bool has_news_of_shares_ = false;
  std::optional<uint32_t> argument_holder_;  // the job whose frame is not consumed yet
  bool worked_since_sleep_ = false;
  bool spent_ = false;
  bool hung_up_ = false;
};

}  // namespace polypool::worker
