#include "worker/sources.hpp"

#include <atomic>
#include <mutex>
#include <unordered_set>

#include "os/system.hpp"

namespace polypool::worker {
namespace {

struct Sources {
  std::mutex mutex;
  std::unordered_set<std::string> known;
  std::vector<std::pair<std::string, uint64_t>> untold;
};

std::atomic<bool> has_untold{false};

// Never destroyed, as threads may outlive main.
Sources& sources() {
  static Sources* const all = [] {
    const auto unlock = [] { sources().mutex.unlock(); };
    os::on_fork([] { sources().mutex.lock(); }, unlock, unlock);
    return new Sources;
  }();
  return *all;
}

}  // namespace

void note_source(const std::string& path) {
  const uint64_t stamp = os::file_stamp_or_zero(path);
  Sources& all = sources();
  const std::lock_guard lock(all.mutex);
  if (stamp == 0 || !all.known.insert(path).second) return;
  all.untold.emplace_back(path, stamp);
  has_untold = true;
}

std::vector<std::pair<std::string, uint64_t>> take_new_sources() {
  if (!has_untold) return {};
  Sources& all = sources();
  const std::lock_guard lock(all.mutex);
  has_untold = false;
  return std::exchange(all.untold, {});
}

}  // namespace polypool::worker
