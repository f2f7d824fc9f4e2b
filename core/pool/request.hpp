// What stands behind a tp_draft: the start of a value, and what else its task is to have.
#pragma once

#include "options/options.hpp"
#include "payload/draft.hpp"
#include "payload/share.hpp"

namespace polypool {

struct Request {
  bool empty() const { return draft.size() == 0 && !has_own_options() && shares.empty(); }
  bool has_own_options() const { return terms || context; }

  void clear() {
    draft.clear();
    terms.reset();
    context.reset();
    shares.clear();
  }

  Draft draft;
  std::optional<options::Terms> terms{};
  options::Context context{};
  std::vector<std::shared_ptr<Share>> shares{};
};

}  // namespace polypool
