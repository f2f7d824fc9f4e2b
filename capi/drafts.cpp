// Values that are written where their reader will find them.
#include <algorithm>

#include "handles.hpp"

using namespace polypool;
using namespace polypool::capi;

tp_status tp_draft_create(tp_pool* pool, tp_draft** draft, tp_error** error) {
  return guarded(error, [&] {
    tp_draft*& out = output(draft, "draft");
    const Pool& owner = *pool_of(pool);
    out = new tp_draft{{Draft(owner.heap(), owner.sizing().max_value_size)}};
  });
}

void tp_draft_free(tp_draft* draft) { free_unless_forked(draft); }

tp_status tp_draft_append(tp_draft* draft, const void* data, uint64_t size, tp_error** error) {
  return guarded(error, [&] { usable(draft, "draft").draft.append(bytes(data, size)); });
}

tp_status tp_draft_extend(tp_draft* draft, uint64_t size, void** room, tp_error** error) {
  return guarded(error, [&] {
    void*& out = output(room, "room");
    out = usable(draft, "draft").draft.extend(size);
  });
}

void tp_draft_clear(tp_draft* draft) {
  guarded(nullptr, [&] { usable(draft, "draft").clear(); });
}

tp_status tp_draft_terms(tp_draft* draft, const void* key, uint64_t key_size, double priority,
                         double timeout_ms, double queue_timeout_ms, double grace_ms,
                         double retries, tp_error** error) {
  return guarded(error, [&] {
    auto terms =
        options::Terms::from_numbers(priority, timeout_ms, queue_timeout_ms, grace_ms, retries);
    if (key) terms.key = bytes(key, key_size);
    usable(draft, "draft").terms = std::move(terms);
  });
}

tp_status tp_draft_context(tp_draft* draft, const void* json, uint64_t size, tp_error** error) {
  return guarded(
      error, [&] { usable(draft, "draft").context = options::read_context(bytes(json, size)); });
}

tp_status tp_draft_attach(tp_draft* draft, tp_share* share, tp_error** error) {
  return guarded(error, [&] {
    auto& attached = usable(draft, "draft").shares;
    const tp_share& handle = usable(share, "share");
    if (!handle.pool || handle.pool->heap().get() != &draft->draft.heap())
      throw Error(TP_INVALID, "the shared value belongs to another pool");
    handle.share->segment();
    if (std::ranges::find(attached, handle.share) == attached.end())
      attached.push_back(handle.share);
  });
}
