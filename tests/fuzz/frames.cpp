// A real pool, whose one worker is the fuzzer. Whatever that writes, each task ends exactly once.
#include <array>
#include <filesystem>

#include "batch/list.hpp"
#include "input.hpp"
#include "local/local_pool.hpp"

using namespace polypool;
using channel::Channel;
using fuzz::require;

namespace {

constexpr std::array kOptions = {R"({"language":"js"})",
                                 R"({"language":"js","stream":true,"progress":true})",
                                 R"({"language":"js","timeout_ms":0,"grace_ms":0})",
                                 R"({"language":"js","key":1})",
                                 R"({"language":"js","priority":1,"retries":1})",
                                 R"({"language":"js","output":true,"logs":true})",
                                 R"({"language":"js","broadcast":true})"};

// Under thread isolation a pool starts no process, and leaves its worker's memory here.
os::Fd find_memory() {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    if (std::error_code gone; read_symlink(entry, gone).string().starts_with("/memfd:polypool "))
      return os::Fd::copy_of(std::stoi(entry.path().filename()));
  }
  return {};
}

Profile profile_for(bool interleaves) {
  const std::string options = R"({"spelling":"node","isolation":"thread","maxWorkers":1,
      "runtimes":{"js":{"command":")" PROBE_RUNNER R"("}},"concurrency":)";
  return {options + (interleaves ? "2}" : "1}"), {}};
}

class Game {
 public:
  explicit Game(const Profile& profile) : pool_(profile) {
    inbox_.language = "js";
    pool_.enter(inbox_);
    submit(0);
    // For its thread to be asked for. No real worker can speak before that.
    pool_.wait_for_event(inbox_, kNever);
    worker_.emplace(Channel::Side::Far, channel::Ends{find_memory(), {}, {}}, -1, nullptr);
  }

  void play(fuzz::Input& input) {
    switch (input.take() % 8) {
      case 0: return submit(input.take());
      case 1: return (void)pool_.cancel(inbox_, input.number(), input.take() % 2);
      case 2: return pool_.acknowledge(inbox_, input.number(), input.take());
      case 3: return collect();
      case 4: return input.scribble(worker_->shared());
      case 5: return claim();
      default:
        const channel::Header header = input.header();
        worker_->write(header, input.bytes(input.take()));
    }
  }

  void finish() {
    collect();
    pool_.shut_down();
    collect();
    require(std::ranges::count(open_, 0) == std::ssize(open_), "every task ends");
    pool_.leave(inbox_, true);
  }

 private:
  void submit(uint8_t choice) {
    const bool as_batch = choice >= 128;
    choice %= kOptions.size();
    auto& script = scripts_.at(choice);
    if (!script) script = Brief::of(pool_.prepare(PROBE_SCRIPT, kOptions.at(choice), ""));
    const bool comes_alone =
        script->rules.streams || script->rules.key || script->script->options.broadcast;
    const uint16_t items = as_batch && !comes_alone ? 3 : 0;
    std::string argument(items == 0 ? kNil : "");
    for (int item = 0; item < items; ++item) batch::append(argument, {TP_FORMAT_MSGPACK, kNil});
    pool_.submit(inbox_, open_.size(), {script, argument, TP_FORMAT_MSGPACK, items},
                 Manner::Submit);
    open_.push_back(std::max<int>(items, 1));
  }

  void claim() {
    try {
      if (!worker_->poll() || !worker_->peek()) return;
      worker_->claim();
      worker_->consume();
    } catch (const channel::Corrupt&) {
      collect();  // it has spoiled its own side
    }
  }

  void collect() {
    pool_.drain(inbox_, 0, batch_);
    for (const Event& event : batch_) {
      if (event.type == TP_EVENT_START_THREAD || event.type == TP_EVENT_STOP_THREAD) continue;
      require(open_.at(event.tag) > 0, "nothing follows a task's result");
      open_[event.tag] -= event.type == TP_EVENT_RESULT ? 1 : event.count;
    }
  }

  Inbox inbox_;
  local::LocalPool pool_;
  std::array<std::shared_ptr<const Brief>, kOptions.size()> scripts_;
  std::optional<Channel> worker_;
  std::vector<Event> batch_;
  std::vector<int> open_;  // items, by tag
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const std::array profiles{profile_for(false), profile_for(true)};
  fuzz::Input input(data, size);
  Game game(profiles.at(input.take() % 2));
  while (!input.empty()) game.play(input);
  game.finish();
  return 0;
}
