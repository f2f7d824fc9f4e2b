#include "shares.hpp"

namespace polypool::native {

const SharedValue& Shares::find(uint64_t id) {
  if (const auto found = values_.find(id); found != values_.end()) return found->second;
  SharedValue value;
  tp_share* share = nullptr;
  checked(tp_worker_share, worker_, id, &share);
  value.share.reset(share);

  const void* description = nullptr;
  uint64_t size = 0;
  checked(tp_share_content, share, nullptr, nullptr, &description, &size);
  value.description = {static_cast<const char*>(description), size};

  tp_view* view = nullptr;
  checked(tp_share_view, share, TP_VIEW_SHARED, &view);
  value.view.reset(view);
  void* memory = nullptr;
  tp_view_memory(view, &memory, &size);
  value.memory = {static_cast<char*>(memory), size};
  return values_.emplace(id, std::move(value)).first->second;
}

void Shares::drop_forgotten() {
  while (const uint64_t id = tp_worker_forgotten(worker_)) values_.erase(id);
}

}  // namespace polypool::native
