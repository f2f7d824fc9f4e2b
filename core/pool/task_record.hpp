// The payload of TP_EVENT_TASKS: a heading, then a record for each task. See polypool.h.
#pragma once

#include <cstring>

#include "pool/profile.hpp"

namespace polypool {

struct TaskRecord {
  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }

  uint64_t id;
  double started_ms;
  double wait_ms;
  double load_ms;
  double run_ms;
  int32_t status;
  int32_t worker;
  int32_t pid;
  int32_t tries;
};
static_assert(sizeof(TaskRecord) == TP_TASK_RECORD_SIZE);

inline size_t heading_size(const Title& title) {
  return (title.script.size() + title.name.size() + 2 + 7) / 8 * 8;
}

inline std::string heading_of(const Title& title) {
  std::string heading = title.script + '\0' + title.name;
  heading.resize(heading_size(title));
  return heading;
}

inline bool has_heading(std::string_view payload, const Title& title) {
  const auto skip = [&](const std::string& text) {
    const bool is_next = payload.starts_with({text.c_str(), text.size() + 1});
    if (is_next) payload.remove_prefix(text.size() + 1);
    return is_next;
  };
  return skip(title.script) && skip(title.name);
}

// Calls `visit` with the title and each record. It accepts any bytes.
void read_task_records(const std::string& payload, const auto& visit) {
  Title title{payload.c_str(), ""};
  if (title.script.size() < payload.size()) title.name = payload.c_str() + title.script.size() + 1;
  TaskRecord record{};
  for (size_t at = heading_size(title); at + sizeof record <= payload.size(); at += sizeof record) {
    std::memcpy(&record, &payload[at], sizeof record);
    visit(title, record);
  }
}

}  // namespace polypool
