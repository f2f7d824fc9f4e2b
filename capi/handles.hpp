// What the handles of the C ABI share. In a forked child, whatever came from the parent is never
// locked or freed: its mutexes may be held by threads that no longer exist.
#pragma once

#include <atomic>

#include "boundary.hpp"
#include "pool/pool.hpp"

struct tp_script {
  // A relative path follows the working directory.
  std::shared_ptr<const polypool::Brief> resolved();

  const std::shared_ptr<polypool::Pool> pool;
  const std::string path;
  const std::string language;
  const std::string origin;
  std::string directory;
  std::shared_ptr<const polypool::Brief> brief;
  bool is_kept = false;  // by its pool's handle
  std::mutex mutex{};
};

struct tp_queue {
  std::shared_ptr<polypool::Pool> pool;
  polypool::Inbox inbox{};
  std::vector<polypool::Event> batch{};
};

struct tp_draft : polypool::Request {
  const uint32_t generation = polypool::os::fork_generation();
};

struct tp_share {
  std::shared_ptr<polypool::Share> share;
  std::shared_ptr<polypool::Pool> pool;  // null in a worker
  std::string json;
  const uint32_t generation = polypool::os::fork_generation();
};

struct tp_pool {
  // This process's pool. In a forked child, a global or shared one starts afresh.
  const std::shared_ptr<polypool::Pool>& current();

  std::atomic<const std::shared_ptr<polypool::Pool>*> pool;
  std::string options;
  bool is_global;
  bool is_shared;
  // By path, options and origin. The process's mutex guards it, so a fork finds it whole.
  std::map<std::tuple<std::string, std::string, std::string>, tp_script*, std::less<>> scripts{};
};

namespace polypool::capi {

// Never destroyed, as threads may outlive main.
struct Process {
  std::mutex mutex;
  Hosts hosts;
  std::string global_options;
  tp_pool* global = nullptr;
};
extern Process* process;

Profile profile_for(const std::string& options, bool is_global, Hosts hosts);
tp_pool* open_pool(Profile profile, bool is_global);

inline const std::shared_ptr<Pool>& pool_of(tp_pool* handle) {
  return require(handle, "pool").current();
}

[[noreturn]] inline void refuse_forked() {
  throw Error(
      TP_CLOSED,
      "this belongs to the parent of a forked process; after a fork, create a new pool, or use the "
      "global pool or a shared one",
      kForked);
}

// The pool of a task, a queue or a script.
inline Pool& usable(const std::shared_ptr<Pool>& pool) {
  if (pool->forked()) refuse_forked();
  return *pool;
}

inline Pool& pool_of(tp_queue* queue) { return usable(require(queue, "queue").pool); }

// A draft or a share.
template <typename Handle>
Handle& usable(Handle* handle, const char* name) {
  if (require(handle, name).generation != os::fork_generation()) refuse_forked();
  return *handle;
}

template <typename Handle>
void free_unless_forked(Handle* handle) {
  if (handle && handle->generation == os::fork_generation()) delete handle;
}

// The draft of a call that may have none, and that leaves it empty whatever happens.
class SpentDraft {
 public:
  explicit SpentDraft(tp_draft* draft) : draft_(draft ? &usable(draft, "draft") : nullptr) {}
  SpentDraft(const SpentDraft&) = delete;
  ~SpentDraft() {
    if (draft_) draft_->clear();
  }

  Request* get() const { return draft_; }

 private:
  tp_draft* draft_;
};

// The script's brief, for a task on this queue.
std::shared_ptr<const Brief> brief_for(tp_queue* queue, tp_script* script);

tp_script* prepare_script(const std::shared_ptr<Pool>& pool, const std::string& path,
                          const std::string& options, const std::string& origin);

}  // namespace polypool::capi
