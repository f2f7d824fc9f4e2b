#include "report.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iomanip>
#include <sstream>

#include "commands.hpp"
#include "failure.hpp"
#include "os/paths.hpp"

namespace polypool::cli {
namespace {

using Row = std::vector<std::string>;

constexpr int kNameWidth = 12;

std::string table(const Row& heading, std::vector<Row> rows) {
  if (rows.empty()) return "";
  rows.insert(rows.begin(), heading);
  std::vector<size_t> widths(heading.size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text = "\n";
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i)
      text += row[i] + std::string(widths[i] - row[i].size() + 2, ' ');
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

// To three digits, but never with an exponent for being large.
std::string rounded(double number) {
  if (number >= 100) return std::to_string(std::llround(number));
  std::ostringstream text;
  text << std::setprecision(3) << number;
  return text.str();
}

std::string time_in_words(double ms) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(ms < 10 ? 2 : 1);
  if (ms < 1e3) {
    text << ms << "ms";
  } else if (ms < 600e3) {
    text << ms / 1e3 << 's';
  } else {
    text << ms / 60e3 << 'm';
  }
  return text.str();
}

// "images.py:resize". Clients choose these names, and must not steer the reader's terminal.
std::string task_in_words(const Report& entry) {
  std::string text = os::file_name(entry.at("script").get<std::string>());
  if (const std::string name = entry.at("name"); !name.empty()) text += ':' + name;
  std::ranges::replace_if(text, [](unsigned char letter) { return std::iscntrl(letter); }, '?');
  return text;
}

}  // namespace

Report fetch_report(const std::string& name) {
  char* text = nullptr;
  call(tp_shared_stats, name.c_str(), &text);
  return Report::parse(take_text(text));
}

std::string in_words(const Report& value) {
  if (value.is_string()) return value;
  std::ostringstream text;
  if (value.is_number_float()) text << rounded(value);
  if (value.is_number_integer()) text << value;
  if (!value.is_structured()) return text.str();
  for (const auto& [key, item] : value.items()) {
    if (text.tellp() > 0) text << (value.is_object() ? ", " : " ");
    text << (value.is_object() ? key + ' ' : "") << in_words(item);
  }
  return value.empty() ? "none" : text.str();
}

std::string workers_table(const Report& report) {
  std::vector<Row> rows;
  for (const Report& worker : report.value("worker_states", Report::array())) {
    rows.push_back({in_words(worker.at("worker")), in_words(worker.at("pid")),
                    worker.at("language"), worker.at("state"), time_in_words(worker.at("for_ms")),
                    in_words(worker.at("finished")), task_in_words(worker)});
  }
  return table({"WORKER", "PID", "LANGUAGE", "STATE", "FOR", "FINISHED", "TASK"}, rows);
}

std::string clients_table(const Report& report) {
  std::vector<Row> rows;
  for (const Report& client : report.value("client_states", Report::array()))
    rows.push_back({in_words(client.at("pid")), in_words(client.at("tasks"))});
  return table({"CLIENT", "TASKS"}, rows);
}

std::string scripts_table(const Report& report) {
  std::vector<Row> rows;
  for (const Report& script : report.value("scripts", Report::array())) {
    const double ended = script.at("completed").get<double>() + script.at("failed").get<double>();
    const double mean = script.at("run_ms").at("sum").get<double>() / std::max(ended, 1.0);
    rows.push_back({task_in_words(script), in_words(script.at("completed")),
                    in_words(script.at("failed")), time_in_words(mean),
                    time_in_words(script.at("run_ms").at("max")),
                    time_in_words(script.at("wait_ms").at("max"))});
  }
  return table({"SCRIPT", "COMPLETED", "FAILED", "MEAN RUN", "MAX RUN", "MAX WAIT"}, rows);
}

int stats(const std::string& name, Form form) {
  const Report report = fetch_report(name);
  if (form != Form::kWords) {
    std::cout << (form == Form::kJson ? report.dump() + '\n' : for_prometheus(report, name));
    return 0;
  }
  for (const auto& [key, value] : report.items()) {
    if (key == "scripts" || key.ends_with("_states")) continue;
    std::cout << std::left << std::setw(kNameWidth) << key << ' ' << in_words(value) << '\n';
  }
  std::cout << scripts_table(report);
  return 0;
}

}  // namespace polypool::cli
