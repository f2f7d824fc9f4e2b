// Prometheus's text format. Dashboards hold these names, so they never change.
#include <polypool.h>

#include <map>

#include "report.hpp"

namespace polypool::cli {
namespace {

using Labels = std::vector<std::pair<std::string, std::string>>;

std::string escaped(const std::string& value) {
  std::string text;
  for (const char letter : value) {
    if (letter == '\\' || letter == '"' || letter == '\n') text += '\\';
    text += letter == '\n' ? 'n' : letter;
  }
  return text;
}

class Exposition {
 public:
  explicit Exposition(std::string pool) : pool_(std::move(pool)) {}

  // Starts a metric, whose samples follow.
  Exposition& metric(const std::string& name, const std::string& help) {
    name_ = "polypool_" + name;
    text_ += "# HELP " + name_ + ' ' + help + "\n# TYPE " + name_;
    text_ += name.ends_with("_total") ? " counter\n" : " gauge\n";
    return *this;
  }

  void sample(const Report& value, const Labels& labels = {}) {
    text_ += name_ + "{pool=\"" + escaped(pool_) + '"';
    for (const auto& [label, text] : labels) text_ += ',' + label + "=\"" + escaped(text) + '"';
    text_ += "} " + value.dump() + '\n';
  }

  void sample_each(const Report& counts, const std::string& label) {
    for (const auto& [key, count] : counts.items()) sample(count, {{label, key}});
  }

  const std::string& text() const { return text_; }

 private:
  std::string pool_;
  std::string name_;
  std::string text_;
};

double seconds(const Report& ms) { return ms.get<double>() / 1000; }

// With those that are 0, since a rate misses the first step of a series that was absent.
Report by_status(const Report& report) {
  Report counts = {{"TP_OK", report.at("completed")}};
  for (tp_status status = TP_INVALID; const char* name = tp_status_name(status); ++status)
    counts[name] = report.at("failed").value(name, int64_t{0});
  return counts;
}

void add_workers(Exposition& out, const Report& report) {
  out.metric("workers", "Live workers.").sample_each(report.at("workers"), "language");
  if (!report.contains("worker_states")) return;
  std::map<std::string, int> states = {{"starting", 0}, {"idle", 0}, {"busy", 0}, {"leaving", 0}};
  for (const Report& worker : report.at("worker_states")) ++states[worker.at("state")];
  out.metric("workers_by_state", "Live workers.").sample_each(states, "state");
  out.metric("worker_starts_total", "Workers that were started.")
      .sample(report.at("workers_started"));
  out.metric("worker_exits_total", "Workers that have exited.")
      .sample_each(report.at("worker_exits"), "reason");
}

void add_scripts(Exposition& out, const Report& scripts) {
  const auto add = [&](const std::string& name, const std::string& help, const auto& read) {
    out.metric("script_" + name, help);
    for (const Report& script : scripts)
      out.sample(read(script), {{"script", script.at("script")}, {"function", script.at("name")}});
  };
  add("completed_total", "Tasks that succeeded.",
      [](const Report& of) { return of.at("completed"); });
  add("failed_total", "Tasks that failed.", [](const Report& of) { return of.at("failed"); });
  for (const std::string phase : {"wait", "run"}) {
    add(phase + "_seconds_total", "The sum of the tasks' " + phase + " times.",
        [&](const Report& of) { return seconds(of.at(phase + "_ms").at("sum")); });
    add(phase + "_max_seconds", "The longest " + phase + " time since the server started.",
        [&](const Report& of) { return seconds(of.at(phase + "_ms").at("max")); });
  }
}

}  // namespace

std::string for_prometheus(const Report& report, const std::string& pool) {
  Exposition out(pool);
  out.metric("tasks_queued", "Tasks that wait.").sample(report.at("queued"));
  out.metric("tasks_running", "Tasks that run.").sample(report.at("running"));
  out.metric("tasks_total", "Tasks that have ended.").sample_each(by_status(report), "status");
  out.metric("slots", "Slots that are open.").sample(report.at("slots"));
  out.metric("clients", "Connected clients.").sample(report.at("clients").size());
  out.metric("shared_bytes", "Memory in shared values.")
      .sample(report.value("shared_bytes", Report(0)));
  add_workers(out, report);
  add_scripts(out, report.value("scripts", Report::array()));
  return out.text();
}

}  // namespace polypool::cli
