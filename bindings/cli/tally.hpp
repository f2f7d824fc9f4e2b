#pragma once

#include <map>

#include "input.hpp"

namespace polypool::cli {

// Lines that met the same fate, for a summary. Its memory is bounded.
class Tally {
 public:
  void add(const Place& place);
  uint64_t count() const { return count_; }
  // "5 (lines 1-4, 7)"
  std::string describe(const Input& input) const;

 private:
  struct Range {
    Place first;
    Place last;
  };

  uint64_t count_ = 0;
  std::map<uint64_t, Range> ranges_;  // by their first item
  uint64_t forgotten_from_ = UINT64_MAX;
};

}  // namespace polypool::cli
