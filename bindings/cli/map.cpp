// `polypool map`. It holds one window of lines, however long the input is.
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <nlohmann/json.hpp>

#include "lines.hpp"
#include "progress_bar.hpp"
#include "session.hpp"

namespace polypool::cli {
namespace {

using nlohmann::ordered_json;

int open_input(const std::string& file) {
  const int descriptor = file == "-" ? STDIN_FILENO : open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    throw Failure(TP_INVALID, "cannot open " + file + ": " + std::strerror(errno));
  return descriptor;
}

uint64_t size_of(int descriptor) {
  struct stat info{};
  return fstat(descriptor, &info) == 0 && S_ISREG(info.st_mode) ? info.st_size : 0;
}

class Mapper {
 public:
  Mapper(const Work& work, const MapSettings& settings)
      : settings_(settings),
        input_(open_input(settings.file)),
        session_(work),
        lines_(input_, settings.null_separated ? '\0' : '\n', session_.limit(TP_LIMIT_VALUE_SIZE)),
        window_(session_.limit(TP_LIMIT_WINDOW)),
        bar_(size_of(input_)) {}

  int run() {
    const int queue = session_.descriptor();
    for (;;) {
      const bool wants_input = submit_lines();
      print_answers();
      if (open_.empty() && (overlong_ || lines_.at_end())) break;
      if (!wants_input && open_.size() < window_ && !overlong_ && !lines_.at_end()) continue;
      session_.flush();
      bar_.update(done_, failed_, done_bytes_);
      std::array<pollfd, 2> entries{{{queue, POLLIN, 0}, {wants_input ? input_ : -1, POLLIN, 0}}};
      poll(entries.data(), entries.size(), bar_.is_shown() ? ProgressBar::kRefreshMs : -1);
      if (entries[1].revents != 0) lines_.fill();
      for (Event& event : session_.drain(0)) answer(event.tag, std::move(event.answer));
    }
    session_.flush();
    bar_.clear();
    if (overlong_) throw std::move(*overlong_);
    if (failed_ > 0)
      fprintf(stderr, "polypool: %s of %s failed\n", std::to_string(failed_).c_str(),
              std::to_string(done_).c_str());
    return failed_ > 0;
  }

 private:
  struct Open {
    uint64_t bytes;
    std::optional<Answer> answer{};
  };

  // True if it ran out of lines that were read.
  bool submit_lines() {
    while (open_.size() < window_ && !overlong_) {
      std::optional<std::string_view> line;
      try {
        line = lines_.next();
      } catch (Failure& failure) {
        overlong_ = std::move(failure);  // after the results of the lines before it
        return false;
      }
      if (!line) return !lines_.at_end();
      open_[lines_.number()] = {lines_.bytes_given() -
                                std::exchange(read_bytes_, lines_.bytes_given())};
      try {
        const bool is_text = settings_.lines || settings_.null_separated;
        is_text ? session_.submit(lines_.number(), ordered_json(*line).dump())
                : session_.submit(lines_.number(), *line);
      } catch (Failure& failure) {
        answer(lines_.number(), std::move(failure));
      } catch (const ordered_json::type_error&) {
        answer(lines_.number(), Failure(TP_BAD_VALUE, "the line is not UTF-8"));
      }
    }
    return false;
  }

  void answer(uint64_t line, Answer answer) {
    const auto found = open_.find(line);
    found->second.answer = std::move(answer);
    if (settings_.unordered) print(found);
  }

  void print_answers() {
    while (!open_.empty() && open_.begin()->second.answer) print(open_.begin());
  }

  void print(std::map<uint64_t, Open>::iterator finished) {
    const std::string line = std::to_string(finished->first);
    Answer answer = std::move(finished->second.answer).value();
    done_bytes_ += finished->second.bytes;
    ++done_;
    open_.erase(finished);
    if (bar_.is_shown() && session_.prints_to_terminal()) bar_.clear();
    if (const auto* json = std::get_if<std::string>(&answer)) {
      return session_.print(
          settings_.keep_going ? R"({"line":)" + line + R"(,"value":)" + *json + '}' : *json);
    }
    auto& failure = std::get<Failure>(answer);
    failure.place = "line " + line + ": ";
    if (!settings_.keep_going) throw std::move(failure);
    ++failed_;
    ordered_json error = {{"code", tp_status_name(failure.status)}, {"message", failure.message}};
    if (!failure.type.empty()) error["type"] = failure.type;
    session_.print(R"({"line":)" + line + R"(,"error":)" +
                   error.dump(-1, ' ', false, ordered_json::error_handler_t::replace) + '}');
  }

  const MapSettings& settings_;
  int input_;
  Session session_;
  Lines lines_;
  size_t window_;
  ProgressBar bar_;
  std::map<uint64_t, Open> open_;  // by line
  std::optional<Failure> overlong_;
  uint64_t done_ = 0;
  uint64_t failed_ = 0;
  uint64_t read_bytes_ = 0;
  uint64_t done_bytes_ = 0;
};

}  // namespace

int map(const Work& work, const MapSettings& settings) { return Mapper(work, settings).run(); }

}  // namespace polypool::cli
