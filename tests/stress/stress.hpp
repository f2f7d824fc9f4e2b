// Submitters check each outcome against its input while a saboteur kills processes. At the end,
// the book of outcomes is held against the ledger, where each script notes that it ran.
#pragma once

#include <polypool.h>
#include <sys/types.h>

#include <atomic>
#include <random>
#include <string>
#include <vector>

namespace stress {

void require(bool holds, const std::string& promise);

class Dice {
 public:
  Dice(uint64_t seed, uint64_t stream) : engine_(seed << 16 | stream) {}
  int64_t below(int64_t limit) { return static_cast<int64_t>(engine_() % limit); }
  bool one_in(int64_t odds) { return below(odds) == 0; }

 private:
  std::mt19937_64 engine_;
};

class Book {
 public:
  struct Runs {
    uint8_t least = 0, most = 0;
  };

  explicit Book(int64_t tasks) : entries_(tasks) {}

  int64_t size() const { return std::ssize(entries_); }
  // The next task's id, or -1 once `limit` were drawn.
  int64_t draw(int64_t limit);
  void record(int64_t id, tp_status status, Runs runs);
  int64_t ended() const { return ended_; }
  // Checks how often each task ran, and prints the outcomes.
  void audit(const std::string& ledger) const;

  std::atomic<int64_t> killed_running{0}, killed_large{0}, large_values{0}, pools_closed{0};

 private:
  struct Entry {
    int8_t status = TP_PENDING;
    Runs runs;
  };

  std::vector<Entry> entries_;
  std::atomic<int64_t> drawn_{0}, ended_{0};
};

tp_pool* create_pool(const std::string& options);
inline constexpr const char* kSharedPool = R"({"shared":"stress","grace_ms":5})";

// Runs one batch on one of the pools, or on a new one that it closes. False when no task is left.
bool run_batch(Book& book, int64_t limit, Dice& dice, const std::vector<tp_pool*>& pools);

pid_t spawn(std::vector<std::string> argv);

// Signals only children of this process and of its server.
class Saboteur {
 public:
  Saboteur(Dice dice, pid_t server) : dice_(dice), server_(server) {}

  void strike();
  int64_t kills() const { return kills_; }
  void report() const;

 private:
  void strike_worker();
  void strike_client();

  Dice dice_;
  pid_t server_;
  std::atomic<int64_t> kills_{0};
  int64_t kills_at_start_ = 0, stops_ = 0, clients_ = 0;
};

}  // namespace stress
