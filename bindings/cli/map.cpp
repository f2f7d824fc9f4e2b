// `polypool map`. The library batches, orders and bounds the items; this reads and prints them.
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cinttypes>
#include <cstring>
#include <nlohmann/json.hpp>
#include <unordered_map>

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

int32_t flags_of(const MapSettings& settings) {
  return (settings.unordered ? TP_MAP_UNORDERED : 0) | (settings.keep_going ? TP_MAP_SETTLE : 0);
}

std::string error_json(const Failure& failure) {
  ordered_json error = {{"code", tp_status_name(failure.status)}, {"message", failure.message}};
  if (!failure.type.empty()) error["type"] = failure.type;
  return error.dump(-1, ' ', false, ordered_json::error_handler_t::replace);
}

class Mapper {
 public:
  Mapper(const Work& work, const MapSettings& settings)
      : settings_(settings),
        input_(open_input(settings.file)),
        session_(work),
        queue_(session_.descriptor()),
        map_(session_.open_map(flags_of(settings))),
        lines_(input_, settings.null_separated ? '\0' : '\n', session_.limit(TP_LIMIT_VALUE_SIZE)),
        bar_(size_of(input_)) {}

  int run() {
    while (!has_ended_) {
      const Need need = add_lines();
      std::vector<Event> events = session_.drain(0);
      for (Event& event : events) take(event);
      session_.flush();
      bar_.update(done_, failed_, done_bytes_);
      // An event, even one that `drain` keeps to itself, may have made room.
      const bool can_go_on = has_ended_ || (need == Need::kRoom && room() > 0);
      wait(need == Need::kInput, can_go_on);
    }
    bar_.clear();
    if (cut_short_) throw std::move(*cut_short_);
    if (failed_ == 0) return 0;
    fprintf(stderr, "polypool: %" PRIu64 " of %" PRIu64 " failed\n", failed_, done_);
    return 1;
  }

 private:
  enum class Need : uint8_t { kRoom, kInput, kNothing };

  struct Line {
    uint64_t number;
    uint64_t bytes;
  };

  int64_t room() { return tp_map_room(map_, std::exchange(unreported_, 0)); }

  // Gives what it needs in order to add more.
  Need add_lines() {
    int64_t left = room();
    while (!has_added_all_) {
      if (lines_.at_end() || cut_short_) {
        tp_map_end(map_);
        has_added_all_ = true;
      } else if (left <= 0) {
        return Need::kRoom;
      } else if (const auto line = next_line()) {
        add(*line);
        --left;
      } else if (!lines_.at_end() && !cut_short_) {
        return Need::kInput;
      }
    }
    return Need::kNothing;
  }

  std::optional<std::string_view> next_line() {
    try {
      return lines_.next();
    } catch (Failure& failure) {
      cut_short_ = std::move(failure);
      return std::nullopt;
    }
  }

  // A refusal comes back as an event: the item's outcome, or the map's end.
  void add(std::string_view line) {
    open_[added_] = {lines_.number(), lines_.bytes_given() - read_bytes_};
    read_bytes_ = lines_.bytes_given();
    ++added_;
    std::string quoted;
    if (settings_.lines || settings_.null_separated) {
      try {
        quoted = ordered_json(line).dump();
      } catch (const ordered_json::type_error&) {
        add_failure("the line is not UTF-8");
        return;
      }
      line = quoted;
    }
    tp_map_add(map_, nullptr, TP_FORMAT_JSON, line.data(), line.size(), nullptr);
  }

  void add_failure(std::string_view message) {
    tp_error* error = tp_error_create(TP_BAD_VALUE);
    tp_error_set(error, TP_PART_MESSAGE, message.data(), message.size());
    tp_map_add_failure(map_, error);
    tp_error_free(error);
  }

  void wait(bool wants_input, bool can_go_on) {
    std::array<pollfd, 2> entries{{{queue_, POLLIN, 0}, {wants_input ? input_ : -1, POLLIN, 0}}};
    const int patience = bar_.is_shown() ? ProgressBar::kRefreshMs : -1;
    poll(entries.data(), entries.size(), can_go_on ? 0 : patience);
    if (entries[1].revents != 0) lines_.fill();
  }

  void take(Event& event) {
    auto* failure = std::get_if<Failure>(&event.answer);
    if (event.type == TP_EVENT_RESULT) {
      has_ended_ = true;
      if (failure) cut_short_ = std::move(*failure);
      return;
    }
    const Line line = open_.extract(event.position).mapped();
    done_bytes_ += line.bytes;
    ++done_;
    ++unreported_;
    if (bar_.is_shown() && session_.prints_to_terminal()) bar_.clear();
    if (!failure) {
      print(line, "value", std::get<std::string>(event.answer));
    } else if (settings_.keep_going) {
      ++failed_;
      print(line, "error", error_json(*failure));
    } else {
      failure->place = "line " + std::to_string(line.number) + ": ";
      throw std::move(*failure);
    }
  }

  void print(Line line, const std::string& field, const std::string& json) {
    if (settings_.keep_going) {
      const std::string number = std::to_string(line.number);
      session_.print(R"({"line":)" + number + ",\"" + field + "\":" + json + '}');
    } else {
      session_.print(json);
    }
  }

  const MapSettings& settings_;
  int input_;
  Session session_;
  int queue_;
  tp_map* map_;
  Lines lines_;
  ProgressBar bar_;
  std::unordered_map<uint64_t, Line> open_;  // by position
  std::optional<Failure> cut_short_;         // reported after the results of the lines before it
  bool has_added_all_ = false;
  bool has_ended_ = false;
  uint64_t added_ = 0;
  int64_t unreported_ = 0;  // outcomes printed since the last tp_map_room
  uint64_t done_ = 0;
  uint64_t failed_ = 0;
  uint64_t read_bytes_ = 0;
  uint64_t done_bytes_ = 0;
};

}  // namespace

int map(const Work& work, const MapSettings& settings) { return Mapper(work, settings).run(); }

}  // namespace polypool::cli
