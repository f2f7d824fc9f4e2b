#include "session.hpp"

#include <cstring>

#include "../swig/list.hpp"

namespace polypool::cli {
namespace {

template <typename T, typename Function, typename... Arguments>
T* make(Function function, Arguments... arguments) {
  T* made = nullptr;
  call(function, arguments..., &made);
  return made;
}

Answer as_json(std::string_view value) {
  try {
    return take_text(make<char>(tp_value_json, value.data(), value.size(), "result"));
  } catch (Failure& failure) {
    return std::move(failure);
  }
}

// MessagePack's bytes follow a marker, and a size of 1, 2 or 4 bytes.
std::optional<std::string_view> bytes_in(std::string_view value) {
  const size_t form = std::string_view("\xc4\xc5\xc6").find(value.substr(0, 1));
  if (form == std::string_view::npos) return std::nullopt;
  const size_t head = 1 + (1U << form);
  if (value.size() < head) return std::nullopt;
  return value.substr(head);
}

void print_progress(const Answer& answer) {
  const auto* message = std::get_if<std::string>(&answer);
  const std::string line = message ? *message : std::get<Failure>(answer).summary();
  fprintf(stderr, "%s\n", line.c_str());
}

}  // namespace

Session::Session(const Work& work) : raw_(work.raw) {
  pool_.reset(make<tp_pool>(tp_create, work.pool_options.c_str()));
  if (const char* warning = tp_warning(pool_.get()))
    fprintf(stderr, "polypool: warning: %s\n", warning);
  script_.reset(
      make<tp_script>(tp_prepare, pool_.get(), work.script.c_str(), work.task_options.c_str()));
  queue_.reset(make<tp_queue>(tp_queue_create, pool_.get(), nullptr));
}

void Session::submit(std::string_view json) {
  call(tp_queue_submit, queue_.get(), script_.get(), kTag, TP_FORMAT_JSON, json.data(),
       json.size());
}

tp_map* Session::open_map(int64_t window) {
  // A journal, a summary and the bar each need every outcome, as soon as there is one.
  const int32_t flags = TP_MAP_UNORDERED | TP_MAP_SETTLE;
  map_.reset(
      make<tp_map>(tp_map_create, queue_.get(), script_.get(), kTag, nullptr, flags, window, 0));
  return map_.get();
}

std::vector<Event> Session::drain() {
  std::vector<Event> events;
  const int32_t count = tp_queue_drain(queue_.get(), 0);
  for (int32_t index = 0; index < count; ++index) read_event(index, events);
  return events;
}

void Session::read_event(int32_t index, std::vector<Event>& events) {
  int32_t type = 0;
  tp_status status = TP_OK;
  const void* data = nullptr;
  uint64_t size = 0;
  tp_queue_event(queue_.get(), index, nullptr, &type, &status, nullptr, &data, &size);
  std::string_view payload(static_cast<const char*>(data), size);
  uint64_t position = 0;
  int32_t items = 1;
  if (type == TP_EVENT_STDOUT || type == TP_EVENT_STDERR) {
    tp_queue_items(queue_.get(), index, &position, nullptr);
    events.push_back({type, position, std::string(payload)});
    return;
  }
  if (type == TP_EVENT_OUTCOME || type == TP_EVENT_RESULTS)
    tp_queue_items(queue_.get(), index, &position, &items);

  for (int32_t item = 0; item < items; ++item) {
    if (status != TP_OK) {
      events.push_back({type, position + item, Failure(tp_error_read(status, data, size))});
    } else if (type == TP_EVENT_RESULTS) {
      events.push_back(
          {TP_EVENT_OUTCOME, position + item, answer_of(codec::take_listed(payload).bytes)});
    } else if (type == TP_EVENT_PROGRESS) {
      print_progress(as_json(payload));
    } else if (type == TP_EVENT_RESULT && map_) {
      events.push_back({type, position, ""});
    } else {
      events.push_back({type, position, answer_of(payload)});
    }
  }
}

Answer Session::answer_of(std::string_view value) const {
  const std::optional<std::string_view> bytes = bytes_in(value);
  if (!bytes) return as_json(value);
  if (raw_) return Bytes{std::string(*bytes)};
  return Failure(TP_BAD_VALUE, "result: JSON cannot hold bytes; --raw prints them");
}

int Session::descriptor() {
  int32_t descriptor = -1;
  call(tp_queue_descriptor, queue_.get(), &descriptor);
  return descriptor;
}

}  // namespace polypool::cli
