// stress [--seed N] [--tasks N] [--kills N] [--threads N]
// The seed fixes each thread's decisions; how they interleave is up to the system.
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <thread>
#include <utility>

#include "stress.hpp"

using namespace stress;
namespace fs = std::filesystem;

namespace {

constexpr int kLaps = 10;
constexpr int kSecondsWithoutProgress = 60;

using Flags = std::map<std::string, int64_t>;

Flags read_flags(int argc, char** argv) {
  Flags flags = {{"--seed", 1}, {"--tasks", 100000}, {"--kills", 100}, {"--threads", 6}};
  for (int i = 1; i < argc; i += 2) {
    require(i + 1 < argc && flags.contains(argv[i]),
            "usage: stress [--seed N] [--tasks N] [--kills N] [--threads N]");
    flags[argv[i]] = std::stoll(argv[i + 1]);
  }
  return flags;
}

int64_t count_entries(const fs::path& directory) {
  return std::distance(fs::directory_iterator(directory), {});
}

int64_t anonymous_kib(pid_t pid) {
  std::ifstream status("/proc/" + std::to_string(pid) + "/status");
  int64_t kib = 0;
  for (std::string word; status >> word && word != "RssAnon:";) continue;
  return status >> kib, kib;
}

// A client of the shared pool that runs until it is killed. Its ledger is nobody's concern.
[[noreturn]] void be_victim(uint64_t seed) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  tp_pool* pool = create_pool(
      R"({"shared":"stress","grace_ms":5,"runtimes":{"js":{"environment":{"STRESS_LEDGER":"/dev/null"}},
      "python":{"environment":{"STRESS_LEDGER":"/dev/null"}},
      "lua":{"environment":{"STRESS_LEDGER":"/dev/null"}}}})");
  Dice dice(seed, 0);
  const std::string large = "[0,false,\"" + std::string(1 << 20, 'v') + "\"]";
  for (;;) {
    tp_task* task = nullptr;
    const char* arg = dice.one_in(4) ? large.c_str() : R"([0,false,""])";
    require(!tp_submit(pool, SCRIPTS "task.lua", arg, nullptr, &task, nullptr), "a victim submits");
    if (dice.one_in(10)) tp_wait(task, -1);
    tp_task_free(task);
  }
}

pid_t start_server() {
  const pid_t server =
      spawn({COMMAND, "serve", "--shared", "stress", "--max-workers", "3", "--linger", "20"});
  char* json = nullptr;
  while (tp_shared_stats("stress", &json, nullptr) != TP_OK) usleep(1000);
  tp_text_free(json);
  return server;
}

// The submitters wait for the saboteur, so that the kills are spread over all the tasks.
void run_lap(int lap, const Flags& flags, Book& book, Saboteur& saboteur,
             const std::vector<tp_pool*>& pools) {
  const int64_t limit = book.size() * lap / kLaps;
  const auto kills_due = [&] { return flags.at("--kills") * book.ended() / book.size(); };
  std::vector<std::jthread> submitters;
  for (int thread = 0; thread < flags.at("--threads"); ++thread) {
    submitters.emplace_back([&, thread] {
      Dice dice(flags.at("--seed"), lap << 8 | thread);
      while (run_batch(book, limit, dice, pools)) {
        while (saboteur.kills() + 10 < kills_due()) usleep(1000);
      }
    });
  }
  for (int64_t seen = -1; book.ended() < limit || saboteur.kills() < kills_due();) {
    if (const int64_t ended = book.ended(); std::exchange(seen, ended) != ended)
      alarm(kSecondsWithoutProgress);
    saboteur.kills() < kills_due() ? saboteur.strike() : (void)usleep(1000);
  }
}

void run(const Flags& flags, const std::string& ledger) {
  const pid_t server = start_server();
  const std::vector pools = {
      create_pool(R"({"core_workers":2,"max_workers":3,"grace_ms":5})"),
      create_pool(R"({"max_workers":2,"max_work":300,"discard_policy":"wait","grace_ms":5,
                      "max_tasks_per_worker":20000,"max_idle_time_ms":500})"),
      create_pool(kSharedPool), create_pool(kSharedPool)};
  Book book(flags.at("--tasks"));
  Saboteur saboteur({static_cast<uint64_t>(flags.at("--seed")), 0}, server);
  for (int lap = 1; lap <= kLaps; ++lap) {
    run_lap(lap, flags, book, saboteur, pools);
    std::cout << book.ended() << " ended; the host's heap holds " << mallinfo2().uordblks / 1024
              << " KiB, and the server has " << anonymous_kib(server) << " KiB resident\n"
              << std::flush;
  }
  for (tp_pool* pool : pools) tp_destroy(pool);
  int status = -1;
  require(!tp_shared_stop("stress", nullptr) && waitpid(server, &status, 0) == server && !status,
          "the server lasts until it is stopped");
  alarm(0);
  book.audit(ledger);
  saboteur.report();
  require(book.killed_running <= saboteur.kills(), "a kill costs at most one running task");
  require(waitpid(-1, nullptr, WNOHANG) == -1, "no child is left");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 3 && argv[1] == std::string("--victim")) be_victim(std::stoull(argv[2]));
  const Flags flags = read_flags(argc, argv);
  std::string directory = "/tmp/polypool-stress-XXXXXX";
  require(mkdtemp(directory.data()), "a scratch directory");
  const std::string ledger = directory + "/ledger";
  std::ofstream(ledger).flush();
  setenv("XDG_RUNTIME_DIR", directory.c_str(), 1);
  setenv("STRESS_LEDGER", ledger.c_str(), 1);

  // libuv keeps a pipe for good, from its first loop on.
  tp_destroy(create_pool("{}"));
  const int64_t descriptors = count_entries("/proc/self/fd");
  run(flags, ledger);
  require(count_entries("/proc/self/fd") == descriptors, "no descriptor is left");
  fs::remove_all(directory);
}
