#include "feed.hpp"

#include <nlohmann/json.hpp>
#include <utility>

namespace polypool::cli {

Feed::Feed(Session& session, const MapSettings& settings)
    : map_(session.open_map(settings.window)),
      is_text_(settings.lines || settings.null_separated),
      keeps_text_(!settings.keep_going && !settings.unordered) {}

int64_t Feed::room() { return tp_map_room(map_, std::exchange(unreported_, 0)); }

void Feed::add(const Place& place, std::string_view text) {
  open_[added_++] = {place, std::string(keeps_text_ ? text : "")};
  if (is_text_) {
    add_text(text);
  } else {
    tp_map_add(map_, nullptr, TP_FORMAT_JSON, text.data(), text.size(), nullptr);
  }
}

void Feed::add_text(std::string_view text) {
  try {
    const std::string quoted = nlohmann::json(text).dump();
    tp_map_add(map_, nullptr, TP_FORMAT_JSON, quoted.data(), quoted.size(), nullptr);
  } catch (const nlohmann::json::type_error&) {
    const std::string message = "the line is not UTF-8";
    tp_error* error = tp_error_create(TP_BAD_VALUE);
    tp_error_set(error, TP_PART_MESSAGE, message.data(), message.size());
    tp_map_add_failure(map_, error);
    tp_error_free(error);
  }
}

const Place* Feed::find(uint64_t position) const {
  const auto found = open_.find(position);
  return found == open_.end() ? nullptr : &found->second.place;
}

Feed::Line Feed::take(uint64_t position) {
  ++unreported_;
  return std::move(open_.extract(position).mapped());
}

uint64_t Feed::first_item() const {
  uint64_t first = UINT64_MAX;
  for (const auto& [position, line] : open_) first = std::min(first, line.place.item);
  return first;
}

}  // namespace polypool::cli
