#include "session.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <nlohmann/json.hpp>

namespace polypool::cli {
namespace {

Failure write_failure() {
  return {TP_SYSTEM, std::string("cannot write the results: ") + std::strerror(errno)};
}

template <typename T, typename Function, typename... Arguments>
T* make(Function function, Arguments... arguments) {
  T* made = nullptr;
  call(function, arguments..., &made);
  return made;
}

}  // namespace

Session::Session(const Work& work)
    : raw_(work.raw),
      results_(fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w"),
               [](FILE* file) { fclose(file); }) {
  if (!results_) throw write_failure();
  // Workers inherit descriptor 1, and what they print is no result.
  if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0) close(STDOUT_FILENO);
  pool_.reset(make<tp_pool>(tp_create, work.pool_options.c_str()));
  if (const char* warning = tp_warning(pool_.get()))
    fprintf(stderr, "polypool: warning: %s\n", warning);
  script_.reset(
      make<tp_script>(tp_prepare, pool_.get(), work.script.c_str(), work.task_options.c_str()));
  queue_.reset(make<tp_queue>(tp_queue_create, pool_.get(), nullptr));
}

void Session::submit(uint64_t tag, std::string_view json) {
  call(tp_queue_submit, queue_.get(), script_.get(), tag, TP_FORMAT_JSON, json.data(), json.size());
}

std::vector<Event> Session::drain(int64_t timeout_ms) {
  std::vector<Event> events;
  const int32_t count = tp_queue_drain(queue_.get(), timeout_ms);
  for (int32_t index = 0; index < count; ++index) {
    Event& event = events.emplace_back();
    const void* data = nullptr;
    uint64_t size = 0;
    tp_queue_event(queue_.get(), index, &event.tag, &event.type, nullptr, nullptr, &data, &size);
    try {
      call(tp_queue_status, queue_.get(), index);
      event.answer = take_text(make<char>(tp_value_json, data, size, "result"));
    } catch (Failure& failure) {
      event.answer = std::move(failure);
    }
    if (event.type != TP_EVENT_PROGRESS) continue;
    const auto* message = std::get_if<std::string>(&event.answer);
    fprintf(stderr, "%s\n",
            (message ? *message : std::get<Failure>(event.answer).summary()).c_str());
    events.pop_back();
  }
  return events;
}

int Session::descriptor() {
  int32_t descriptor = -1;
  call(tp_queue_descriptor, queue_.get(), &descriptor);
  return descriptor;
}

void Session::print(const std::string& json) {
  const std::string line =
      (raw_ && json.starts_with('"') ? nlohmann::json::parse(json).get<std::string>() : json) +
      '\n';
  if (fwrite(line.data(), 1, line.size(), results_.get()) != line.size()) throw write_failure();
}

void Session::flush() {
  if (fflush(results_.get()) != 0) throw write_failure();
}

bool Session::prints_to_terminal() const { return isatty(fileno(results_.get())); }

}  // namespace polypool::cli
