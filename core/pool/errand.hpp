// Under `caller_run` and `inline`: a task, as a worker's one job inside the caller. The caller
// runs it with its ordinary runner, so its values, errors and hooks behave as anywhere else.
#pragma once

#include "pool/pool.hpp"
#include "worker/desk.hpp"

namespace polypool {

class Errand final : public worker::Desk {
 public:
  // Takes the inbox's oldest errand with this tag.
  Errand(std::shared_ptr<Pool> pool, Inbox& inbox, uint64_t tag);
  ~Errand() override;

  int32_t next(int64_t timeout_ms) override;
  const Entry* entry(int32_t /*number*/) override { return &entry_; }
  void begin(int32_t /*job*/) override {}
  bool cancelled(int32_t job) override;
  uint64_t id_of(int32_t /*job*/) override { return job_->order; }
  std::string_view context_of(int32_t job) override;
  bool wants(int32_t job, int32_t event) override;
  tp_status wait_room(int32_t /*job*/, int64_t /*timeout_ms*/) override { return TP_OK; }
  std::shared_ptr<Segment> share(uint64_t id) override;

 private:
  void deliver_message(int32_t job, uint8_t event, Outcome message) override;
  void deliver_result(int32_t job, Outcome result) override;
  std::string script_of(int32_t /*job*/) override { return entry_.path; }

  const std::shared_ptr<Pool> pool_;
  std::unique_ptr<Job> job_;
  Entry entry_;
  bool taken_ = false;
  std::atomic<bool> finished_{false};
};

}  // namespace polypool
