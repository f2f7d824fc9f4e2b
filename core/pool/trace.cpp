#include "pool/trace.hpp"

#include <nlohmann/json.hpp>

#include "base/status.hpp"
#include "os/files.hpp"

namespace polypool {
namespace {

using nlohmann::json;

constexpr Nanos kFlushEvery = 100ms;
constexpr int64_t kRowsPerWorker = sched::kMaxConcurrency + 1;

int64_t in_microseconds(double ms) { return std::llround(ms * 1000); }

}  // namespace

Trace::Trace(const std::string& path, std::shared_ptr<Alarm> alarm)
    : file_(os::create_file(path)), alarm_(std::move(alarm)), origin_ms_(to_ms(os::now())) {
  unwritten_ = R"({"traceEvents":[
{"ph":"M","pid":1,"name":"process_name","args":{"name":"polypool"}})";
  flush();
}

void Trace::add_task(const Title& title, const TaskRecord& record) {
  if (record.worker == 0 || !is_status(record.status)) return;
  const std::string file = os::file_name(title.script);
  const double from_ms = record.started_ms - record.load_ms;
  Row& row = row_for(record.worker, record.pid, from_ms);
  if (record.load_ms > 0)
    add_slice(row, "loading", "loading", from_ms, record.load_ms, {{"script", title.script}});
  add_slice(row, title.name.empty() ? file : file + ": " + title.name, "running", record.started_ms,
            record.run_ms,
            {{"id", record.id},
             {"status", kStatusNames.at(record.status)},
             {"wait_ms", record.wait_ms},
             {"tries", record.tries}});
}

void Trace::add_worker_event(uint8_t type, const std::string& facts) {
  const json known = json::from_msgpack(facts);
  const auto worker = known.at("worker").get<int32_t>();
  const auto pid = known.at("pid").get<int32_t>();
  if (type == TP_EVENT_WORKER_START) {
    const auto from_ms = known.at("started_ms").get<double>();
    add_slice(row_for(worker, pid, from_ms), "loading", "loading", from_ms, known.at("load_ms"),
              {{"language", known.at("language")}});
    return;
  }
  const double now_ms = to_ms(os::now());
  add_slice(row_for(worker, pid, now_ms), "exit", "exit", now_ms, 0, known);
  rows_.erase(worker);
}

// It waits until `from_ms`.
Trace::Row& Trace::row_for(int32_t worker, int32_t pid, double from_ms) {
  constexpr double kRounding = 0.0005;
  std::vector<Row>& rows = rows_[worker];
  for (Row& row : rows) {
    if (row.busy_until_ms > from_ms + kRounding) continue;
    const double pause_ms = from_ms - row.busy_until_ms;
    if (&row == rows.data() && in_microseconds(pause_ms) > 0)
      add_slice(row, "waiting", "waiting", row.busy_until_ms, pause_ms, json::object());
    return row;
  }
  std::string name = "worker " + std::to_string(worker) + " (pid " + std::to_string(pid) + ")";
  if (!rows.empty()) name += ", overlap " + std::to_string(rows.size());
  Row& row = rows.emplace_back(Row{worker * kRowsPerWorker + std::ssize(rows), from_ms});
  add({{"ph", "M"},
       {"pid", 1},
       {"tid", row.number},
       {"name", "thread_name"},
       {"args", {{"name", name}}}});
  return row;
}

void Trace::add_slice(Row& row, const std::string& name, const char* category, double from_ms,
                      double length_ms, json details) {
  // Both ends are rounded, so that neighbours never overlap.
  const int64_t start = in_microseconds(std::max(from_ms, row.busy_until_ms) - origin_ms_);
  row.busy_until_ms = std::max(from_ms + length_ms, row.busy_until_ms);
  const int64_t end = in_microseconds(row.busy_until_ms - origin_ms_);
  add({{"ph", "X"},
       {"pid", 1},
       {"tid", row.number},
       {"name", name},
       {"cat", category},
       {"ts", std::max<int64_t>(start, 0)},
       {"dur", std::max<int64_t>(end, 0) - std::max<int64_t>(start, 0)},
       {"args", std::move(details)}});
}

void Trace::add(const json& event) {
  unwritten_ += ",\n";
  unwritten_ += event.dump(-1, ' ', false, json::error_handler_t::replace);
  if (flush_at_ != kNever) return;
  flush_at_ = os::now() + kFlushEvery;
  alarm_->ring();
}

void Trace::flush() {
  flush_at_ = kNever;
  if (unwritten_.empty()) return;
  os::write_at(file_.get(), written_, unwritten_ + "\n]}\n");
  written_ += std::exchange(unwritten_, {}).size();
}

Nanos Trace::keep_time(Nanos now) {
  if (now >= flush_at_) flush();
  return flush_at_;
}

}  // namespace polypool
