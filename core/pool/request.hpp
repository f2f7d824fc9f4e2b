// What stands behind a tp_draft: the start of a value, and what else its task is to have.
#pragma once

#include "options/options.hpp"
#include "payload/draft.hpp"
#include "payload/share.hpp"

namespace polypool {

struct Request {
  bool empty() const { return draft.size() == 0 && !terms && shares.empty(); }

  void clear() {
    draft.clear();
    terms.reset();
    shares.clear();
  }

  Draft draft;
  std::optional<options::Terms> terms{};
  std::vector<std::shared_ptr<Share>> shares{};
};

}  // namespace polypool
