// Shared values, and views of them.
#include "handles.hpp"
#include "value/json.hpp"

using namespace polypool;
using namespace polypool::capi;

struct tp_view {
  os::Mapping mapping;
  bool is_private;
};

namespace {

Share& share_of(tp_share* share) { return *usable(share, "share").share; }

std::unique_ptr<tp_share> new_share(tp_pool* pool, bool writable) {
  const std::shared_ptr<Pool>& owner = pool_of(pool);
  auto share = std::make_shared<Share>(owner->ledger(), writable);
  std::string json = json_for_share(share->id());
  return std::make_unique<tp_share>(tp_share{std::move(share), owner, std::move(json)});
}

}  // namespace

tp_status tp_share_value(tp_pool* pool, int32_t format, const void* data, uint64_t size,
                         int32_t writable, tp_share** share, tp_error** error) {
  return guarded(error, [&] {
    tp_share*& out = output(share, "share");
    if (format != TP_FORMAT_JSON && format != TP_FORMAT_MSGPACK)
      throw Error(TP_INVALID, "a shared value is JSON or MessagePack");
    auto made = new_share(pool, writable != 0);
    const std::string_view value = bytes(data, size);
    made->share->store(format == TP_FORMAT_JSON ? json_to_msgpack(value, "value") : value);
    made->pool->list_share(made->share);
    out = made.release();
  });
}

const char* tp_share_json(const tp_share* share) { return share ? share->json.c_str() : nullptr; }

uint64_t tp_share_id(const tp_share* share) { return share ? share->share->id() : 0; }

int32_t tp_share_writable(const tp_share* share) { return share && share->share->writable(); }

void tp_share_free(tp_share* share) {
  if (share && share->pool && !share->pool->forked()) share->pool->strike_share(share->share->id());
  free_unless_forked(share);
}

tp_status tp_share_create(tp_pool* pool, int32_t writable, tp_share** share, tp_error** error) {
  return guarded(error, [&] {
    tp_share*& out = output(share, "share");
    out = new_share(pool, writable != 0).release();
  });
}

tp_status tp_share_add(tp_share* share, const void* data, uint64_t size, uint64_t* offset,
                       tp_error** error) {
  return guarded(error, [&] { store(offset, share_of(share).add(data, size)); });
}

tp_status tp_share_describe(tp_share* share, const char* language, int32_t format, const void* data,
                            uint64_t size, tp_error** error) {
  return guarded(error, [&] {
    const bool is_native = language && format >= TP_FORMAT_NATIVE && format <= UINT8_MAX;
    if (!is_native && format != TP_FORMAT_MSGPACK)
      throw Error(TP_INVALID, "a description is MessagePack, or native to one language");
    share_of(share).describe(text_or_empty(language), static_cast<uint8_t>(format),
                             bytes(data, size));
  });
}

tp_status tp_share_seal(tp_share* share, const char* obstacle, tp_error** error) {
  return guarded(error, [&] {
    share_of(share).seal(text_or_empty(obstacle));
    share->pool->list_share(share->share);
  });
}

tp_status tp_share_content(tp_share* share, const char* language, int32_t* format,
                           const void** data, uint64_t* size, tp_error** error) {
  return guarded(error, [&] {
    store_bytes(data, size, {});
    const Share::Content content = share_of(share).content(text_or_empty(language));
    store(format, content.format);
    store_bytes(data, size, content.bytes);
  });
}

// It takes no lock, so a forked child may use a share from before the fork.
tp_status tp_share_view(tp_share* share, int32_t mode, tp_view** view, tp_error** error) {
  return guarded(error, [&] {
    tp_view*& out = output(view, "view");
    if (mode != TP_VIEW_SHARED && mode != TP_VIEW_PRIVATE) throw Error(TP_INVALID, "unknown mode");
    const bool is_private = mode == TP_VIEW_PRIVATE;
    out = new tp_view{require(share, "share").share->view(is_private), is_private};
  });
}

void tp_view_memory(tp_view* view, void** memory, uint64_t* size) {
  store(memory, view ? view->mapping.data() : nullptr);
  store(size, view ? view->mapping.size() : 0);
}

void tp_view_reset(tp_view* view) {
  if (view && view->is_private) view->mapping.undo_writes();
}

void tp_view_free(tp_view* view) { delete view; }

void tp_copy(void* target, const void* data, uint64_t size) {
  if (target && data) os::copy_to_fresh_memory(target, bytes(data, size));
}
