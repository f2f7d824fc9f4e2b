#include "results.hpp"

#include <nlohmann/json.hpp>

namespace polypool::cli {
namespace {

using nlohmann::ordered_json;

std::string as_text(const ordered_json& value) {
  return value.dump(-1, ' ', false, ordered_json::error_handler_t::replace);
}

std::string error_json(const Failure& failure) {
  ordered_json error = {{"code", tp_status_name(failure.status)}, {"message", failure.message}};
  if (!failure.type.empty()) error["type"] = failure.type;
  return as_text(error);
}

}  // namespace

Answer Results::labelled(const Place& place, const Answer& answer) const {
  std::string json = "{";
  if (const std::string* file = input_.file_of(place)) json += R"("file":)" + as_text(*file) + ',';
  json += R"("line":)" + std::to_string(place.line);
  if (const auto* failure = std::get_if<Failure>(&answer))
    return json + R"(,"error":)" + error_json(*failure) + '}';
  return json + R"(,"value":)" + std::get<std::string>(answer) + '}';
}

void Results::add(const Place& place, Answer answer) {
  if (settings_.keep_going) answer = labelled(place, answer);
  std::string text = output_.spelled(std::move(answer));
  if (settings_.unordered) return output_.print(text);
  const size_t index = place.item - next_item_;
  if (index >= waiting_.size()) waiting_.resize(index + 1);
  ++held_;
  held_bytes_ += kUpkeep + text.size();
  waiting_[index] = std::move(text);
  while (!waiting_.empty() && waiting_.front()) pass_first();
}

void Results::release() {
  while (!waiting_.empty()) pass_first();
}

void Results::pass_first() {
  if (const std::optional<std::string>& text = waiting_.front()) {
    --held_;
    held_bytes_ -= kUpkeep + text->size();
    output_.print(*text);
  }
  waiting_.pop_front();
  ++next_item_;
}

}  // namespace polypool::cli
