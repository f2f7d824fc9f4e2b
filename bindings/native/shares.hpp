// The shared values that this worker has mapped.
#pragma once

#include <map>
#include <span>

#include "failure.hpp"

namespace polypool::native {

struct SharedValue {
  std::unique_ptr<tp_share, void (*)(tp_share*)> share{nullptr, tp_share_free};
  std::unique_ptr<tp_view, void (*)(tp_view*)> view{nullptr, tp_view_free};
  std::string_view description;
  std::span<char> memory;
};

class Shares {
 public:
  explicit Shares(tp_worker* worker) : worker_(worker) {}

  const SharedValue& find(uint64_t id);
  void drop_forgotten();

 private:
  tp_worker* worker_;
  std::map<uint64_t, SharedValue> values_;
};

}  // namespace polypool::native
