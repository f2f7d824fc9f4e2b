// The option `trace`: a timeline of the workers, in Chrome's trace format. The file is whole JSON
// after each write, so a program that crashes leaves one too.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/alarm.hpp"
#include "pool/task_record.hpp"

namespace polypool {

class Trace {
 public:
  // `alarm` rings when keep_time has something to do.
  Trace(const std::string& path, std::shared_ptr<Alarm> alarm);

  void add_task(const Title& title, const TaskRecord& record);
  void add_worker_event(uint8_t type, const std::string& facts);
  void flush();
  // When to call it again.
  Nanos keep_time(Nanos now);

 private:
  // A worker has one, and more only while its tasks overlap.
  struct Row {
    int64_t number;
    double busy_until_ms;
  };

  Row& row_for(int32_t worker, int32_t pid, double from_ms);
  void add_slice(Row& row, const std::string& name, const char* category, double from_ms,
                 double length_ms, nlohmann::json details);
  void add(const nlohmann::json& event);

  const os::Fd file_;
  const std::shared_ptr<Alarm> alarm_;
  const double origin_ms_;
  size_t written_ = 0;  // without the closing brackets
  std::string unwritten_;
  Nanos flush_at_ = kNever;
  std::map<int32_t, std::vector<Row>> rows_;  // by worker
};

}  // namespace polypool
