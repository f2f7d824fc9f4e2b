#pragma once

#include <map>

#include "pool/profile.hpp"
#include "value/outcome.hpp"

namespace polypool::local {

struct Kind : sched::Kind, std::enable_shared_from_this<Kind> {
  // A worker hears of each script and function once, and by its number from then on.
  uint32_t entry_for(const std::string& path, const std::optional<std::string>& name) {
    return entries.try_emplace({path, name}, entries.size()).first->second;
  }

  Launch launch;
  std::map<std::pair<std::string, std::optional<std::string>>, uint32_t> entries;
  std::map<std::string, uint64_t> stamps;  // of the scripts that its workers may have loaded
  std::optional<Outcome> start_failure;    // of the last worker to start
};

}  // namespace polypool::local
