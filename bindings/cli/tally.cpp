#include "tally.hpp"

#include <ranges>

namespace polypool::cli {
namespace {

// Many more are kept than shown, as lines finish out of order and the gaps close later.
constexpr size_t kMostKept = 10000;
constexpr size_t kMostShown = 20;

bool are_neighbours(const Place& before, const Place& after) {
  return before.item + 1 == after.item && before.file == after.file;
}

}  // namespace

void Tally::add(const Place& place) {
  ++count_;
  if (place.item >= forgotten_from_) return;
  const auto after = ranges_.upper_bound(place.item);
  auto range = after == ranges_.begin() ? ranges_.end() : std::prev(after);
  if (range != ranges_.end() && are_neighbours(range->second.last, place)) {
    range->second.last = place;
  } else {
    range = ranges_.emplace_hint(after, place.item, Range{place, place});
  }
  if (after != ranges_.end() && are_neighbours(place, after->second.first)) {
    range->second.last = after->second.last;
    ranges_.erase(after);
  }
  if (ranges_.size() > kMostKept) forgotten_from_ = ranges_.extract(std::prev(ranges_.end())).key();
}

std::string Tally::describe(const Input& input) const {
  std::string lines;
  for (const auto& [first, last] : ranges_ | std::views::values | std::views::take(kMostShown)) {
    if (!lines.empty()) lines += ", ";
    lines += input.name_of(first);
    if (last.item > first.item) lines += '-' + std::to_string(last.line);
  }
  if (ranges_.size() > kMostShown || forgotten_from_ != UINT64_MAX) lines += ", ...";
  return std::to_string(count_) + (count_ == 1 ? " (line " : " (lines ") + lines + ')';
}

}  // namespace polypool::cli
