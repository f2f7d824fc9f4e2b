// What the handles of the C ABI share. In a forked child, whatever came from the parent is never
// locked or freed: its mutexes may be held by threads that no longer exist.
#pragma once

#include <atomic>

#include "boundary.hpp"
#include "pool/pool.hpp"

struct tp_pool {
  // This process's pool. In a forked child, a global or shared one starts afresh.
  const std::shared_ptr<polypool::Pool>& current();

  std::atomic<const std::shared_ptr<polypool::Pool>*> pool;
  std::string options;
  bool is_global;
  bool is_shared;
};

namespace polypool::capi {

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

}  // namespace polypool::capi
