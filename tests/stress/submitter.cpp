#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <map>

#include "stress.hpp"

namespace stress {
namespace {

using std::to_string;

constexpr std::array kScripts = {SCRIPTS "task.js", SCRIPTS "task.py", SCRIPTS "task.lua"};

constexpr int64_t kLarge = 64 << 10;  // beyond a frame, so it goes by reference

struct Rules {
  const char* options;
  bool hangs = false, retries = false, expires = false;
};

constexpr std::array<Rules, 8> kRules = {{
    {.options = R"({"timeout_ms":3})", .hangs = true},
    {.options = R"({"queue_timeout_ms":1})", .expires = true},
    {.options = R"({"retries":1})", .retries = true},
    {.options = R"({"timeout_ms":600000})"},
    {.options = R"({"priority":1})"},
    {.options = R"({"key":"a"})"},
    {.options = R"({"key":"b","priority":-1})"},
    {.options = "{}"},
}};

struct Task {
  const Rules* rules;
  std::string text;  // as JSON
  tp_task* handle = nullptr;
  bool cancelled = false, never_started = false;
};

std::string_view take_from_list(std::string_view& list) {
  uint32_t size = 0;
  std::memcpy(&size, list.data(), sizeof size);
  const std::string_view value = list.substr(5, size);
  list.remove_prefix(5 + size);
  return value;
}

// Tasks on one pool, through a queue, a map or the simple path.
class Batch {
 public:
  // `only_path` is the script of all its tasks, or null.
  Batch(Book& book, Dice& dice, tp_pool* pool, const char* only_path)
      : book_(book), dice_(dice), pool_(pool) {
    if (!dice.one_in(8)) require(!tp_queue_create(pool, nullptr, &queue_, nullptr), "a queue");
    if (queue_ && dice.one_in(2)) tp_queue_descriptor(queue_, &descriptor_, nullptr);
    if (queue_ && only_path && dice.one_in(3)) open_map(only_path);
  }
  Batch(const Batch&) = delete;
  ~Batch() {
    tp_map_free(map_, TP_CANCEL_ANY);
    require(tp_queue_drain(queue_, 0) == 0, "no event follows the last result");
    if (descriptor_ >= 0) close(descriptor_);
    for (const auto& [key, script] : scripts_) tp_script_free(script);
    tp_queue_free(queue_);
  }

  void submit(int64_t id, const char* path) {
    const int64_t choice =
        dice_.one_in(4000) ? 0 : std::min(1 + dice_.below(40), std::ssize(kRules) - 1);
    const Rules& rules = map_ ? *map_rules_ : kRules.at(choice);
    const bool large = dice_.one_in(100);
    book_.large_values += large;
    std::string text(
        large ? kLarge + dice_.below(1 << 20) : dice_.below(dice_.one_in(50) ? 60000 : 40), 'a');
    for (size_t i = 0; i < text.size(); i += 1 + i / 64) text[i] += dice_.below(26);
    Task& task = pending_[id] = {&rules, '"' + text + '"'};
    const std::string arg =
        '[' + to_string(id) + (rules.hangs ? ",true," : ",false,") + task.text + ']';
    tp_error* error = nullptr;
    if (map_) {
      map_ids_.push_back(id);
      tp_map_add(map_, nullptr, TP_FORMAT_JSON, arg.data(), arg.size(), &error);
    } else if (queue_) {
      tp_script*& script = scripts_[{path, &rules}];
      if (!script) tp_prepare(pool_, path, rules.options, &script, nullptr);
      tp_queue_submit(queue_, script, id, TP_FORMAT_JSON, arg.data(), arg.size(), &error);
    } else {
      tp_submit(pool_, path, arg.c_str(), rules.options, &task.handle, &error);
    }
    require(!error, error ? tp_error_message(error) : "");
    if (!map_ && dice_.one_in(200)) cancel(*pending_.lower_bound(id - dice_.below(50)));
    if (map_ && dice_.one_in(2000)) {
      tp_queue_cancel(queue_, 0, dice_.one_in(2) ? TP_CANCEL_UNSTARTED : TP_CANCEL_ANY);
      expect_cancels();
    }
  }

  void expect_cancels() { cancels_any_ = true; }

  void finish() {
    while (!pending_.empty()) queue_ ? drain() : wait(pending_.begin()->first);
  }

 private:
  void open_map(const char* path) {
    map_rules_ = &kRules.at(1 + dice_.below(std::ssize(kRules) - 1));
    tp_script* script = nullptr;
    tp_script_find(pool_, path, map_rules_->options, nullptr, &script, nullptr);
    const int32_t flags = TP_MAP_SETTLE | (dice_.one_in(2) ? TP_MAP_UNORDERED : 0);
    require(!tp_map_create(queue_, script, 0, nullptr, flags, 0, 0, &map_, nullptr), "a map");
  }

  void cancel(std::pair<const int64_t, Task>& entry) {
    auto& [id, task] = entry;
    const bool only_unstarted = queue_ && dice_.one_in(2);
    const int mode = only_unstarted ? TP_CANCEL_UNSTARTED : TP_CANCEL_ANY;
    if (!(queue_ ? tp_queue_cancel(queue_, id, mode) : tp_task_cancel(task.handle))) return;
    require(!task.cancelled, "a task is cancelled once");
    task.cancelled = true;
    task.never_started = only_unstarted;
  }

  void wait(int64_t id) {
    tp_task* handle = pending_.at(id).handle;
    const char* json = nullptr;
    const tp_status status = tp_wait(handle, -1);
    tp_task_json(handle, &json, nullptr);
    judge(id, status, json, tp_task_error(handle));
    tp_task_free(handle);
  }

  void drain() {
    pollfd readable{descriptor_, POLLIN, 0};
    if (descriptor_ >= 0) poll(&readable, 1, -1);
    const int32_t count = tp_queue_drain(queue_, descriptor_ >= 0 ? 0 : -1);
    for (int32_t index = 0; index < count; ++index) {
      uint64_t id = 0, size = 0, position = 0;
      int32_t type = 0, items = 1;
      const void* data = nullptr;
      tp_error* error = nullptr;
      tp_queue_event(queue_, index, &id, &type, nullptr, nullptr, &data, &size);
      const tp_status status = tp_queue_status(queue_, index, &error);
      if (map_) tp_queue_items(queue_, index, &position, &items);
      std::string_view rest(static_cast<const char*>(data), size);
      for (int32_t item = 0; item < items; ++item) {
        const std::string_view value = type == TP_EVENT_RESULTS ? take_from_list(rest) : rest;
        char* json = nullptr;
        if (status == TP_OK) tp_value_json(value.data(), value.size(), nullptr, &json, nullptr);
        judge(map_ ? map_ids_.at(position + item) : static_cast<int64_t>(id), status, json, error);
        tp_text_free(json);
      }
      tp_error_free(error);
    }
  }

  // An error is true only if something was done to the task that explains it.
  void judge(int64_t id, tp_status status, const char* json, const tp_error* error) {
    const auto entry = pending_.extract(id);
    require(!entry.empty(), "a result belongs to a pending task");
    const Task& task = entry.mapped();
    const Rules& rules = *task.rules;
    const std::string message = error ? tp_error_message(error) : "a wrong result";
    const bool at_start = message.find("before it was ready") != std::string::npos;
    bool is_true = false;
    if (status == TP_OK) {
      is_true = json && !rules.hangs && json == '[' + to_string(2 * id) + ',' + task.text + ']';
    } else if (status == TP_TIMEOUT) {
      is_true = rules.hangs || rules.expires;
    } else if (status == TP_CANCELLED) {
      is_true = task.cancelled || cancels_any_;
    } else if (status == TP_WORKER_DIED) {
      is_true = tp_error_signal(error) == SIGKILL && message.find("SIGKILL") != std::string::npos;
      book_.killed_running += !at_start;
      book_.killed_large += !at_start && task.text.size() > kLarge;
    }
    require(is_true && (!task.cancelled || status == TP_CANCELLED),
            "task " + to_string(id) + " ended with " + tp_status_name(status) + ": " + message);
    const bool unstarted = task.never_started || (status == TP_TIMEOUT && rules.expires);
    book_.record(id, status, {status == TP_OK, static_cast<uint8_t>(!unstarted + rules.retries)});
  }

  Book& book_;
  Dice& dice_;
  tp_pool* pool_;
  tp_queue* queue_ = nullptr;
  tp_map* map_ = nullptr;
  const Rules* map_rules_ = nullptr;
  std::vector<int64_t> map_ids_;  // by position
  int32_t descriptor_ = -1;
  bool cancels_any_ = false;
  std::map<std::pair<const char*, const Rules*>, tp_script*> scripts_;
  std::map<int64_t, Task> pending_;
};

}  // namespace

tp_pool* create_pool(const std::string& options) {
  tp_pool* pool = nullptr;
  tp_error* error = nullptr;
  tp_create(options.c_str(), &pool, &error);
  require(pool, error ? tp_error_message(error) : "");
  return pool;
}

bool run_batch(Book& book, int64_t limit, Dice& dice, const std::vector<tp_pool*>& pools) {
  const bool brief = dice.one_in(25);
  tp_pool* pool = !brief           ? pools[dice.below(std::ssize(pools))]
                  : dice.one_in(2) ? create_pool(kSharedPool)
                                   : create_pool(R"({"max_workers":1,"grace_ms":5})");
  const bool mixed = dice.one_in(4);
  const int64_t language = dice.below(3);
  Batch batch(book, dice, pool, mixed ? nullptr : kScripts.at(language));
  int64_t id = 0;
  for (int64_t left = 1 + dice.below(400); left > 0 && (id = book.draw(limit)) >= 0; --left)
    batch.submit(id, kScripts.at(mixed ? dice.below(3) : language));
  if (brief) {
    batch.expect_cancels();
    tp_close(pool, dice.below(40), nullptr);
    if (dice.one_in(2)) tp_join(pool, -1);
    tp_destroy(pool);
    ++book.pools_closed;
  }
  batch.finish();
  return id >= 0;
}

}  // namespace stress
