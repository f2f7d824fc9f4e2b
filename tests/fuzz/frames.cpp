// A real pool, whose one worker is the fuzzer. Whatever that writes, each task ends exactly once.
#include <array>
#include <filesystem>

#include "input.hpp"
#include "local/local_pool.hpp"

using namespace polypool;
using channel::Channel;
using fuzz::require;

namespace {

constexpr std::array kOptions = {
    R"({"language":"js"})", R"({"language":"js","stream":true,"progress":true})",
    R"({"language":"js","timeout_ms":0,"grace_ms":0})", R"({"language":"js","key":1})",
    R"({"language":"js","priority":1,"retries":1})"};

// Under thread isolation a pool starts no process, and leaves its worker's memory here.
os::Fd find_memory() {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    if (std::error_code gone; read_symlink(entry, gone).string().starts_with("/memfd:polypool "))
      return os::Fd::copy_of(std::stoi(entry.path().filename()));
  }
  return {};
}

class Game {
 public:
  Game() {
    inbox_.language = "js";
    pool_.enter(inbox_);
    submit(0);
    worker_.emplace(Channel::Side::Far, find_memory(), os::Fd());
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
    require(std::ranges::count(ended_, false) == 0, "every task ends");
    pool_.leave(inbox_, true);
  }

 private:
  void submit(uint8_t choice) {
    choice %= kOptions.size();
    auto& script = scripts_.at(choice);
    if (!script) script = pool_.prepare(PROBE_SCRIPT, kOptions.at(choice));
    pool_.submit(inbox_, script, ended_.size(), TP_FORMAT_MSGPACK, kNil);
    ended_.push_back(false);
  }

  void claim() {
    try {
      if (worker_->poll() && worker_->peek()) worker_->claim(), worker_->consume();
    } catch (const channel::Corrupt&) {
      collect();  // it has spoiled its own side
    }
  }

  void collect() {
    pool_.drain(inbox_, 0, batch_);
    for (const Event& event : batch_) {
      if (event.type > TP_EVENT_PROGRESS) continue;
      require(!ended_.at(event.tag), "nothing follows a task's result");
      ended_[event.tag] = event.type == TP_EVENT_RESULT;
    }
  }

  Inbox inbox_;
  local::LocalPool pool_{Profile(R"({"spelling":"node","isolation":"thread","maxWorkers":1,
      "concurrency":2,"runtimes":{"js":{"command":")" PROBE_RUNNER R"("}}})",
                                 {})};
  std::array<std::shared_ptr<const Script>, kOptions.size()> scripts_;
  std::optional<Channel> worker_;
  std::vector<Event> batch_;
  std::vector<bool> ended_;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Game game;
  for (fuzz::Input input(data, size); !input.empty();) game.play(input);
  game.finish();
  return 0;
}
