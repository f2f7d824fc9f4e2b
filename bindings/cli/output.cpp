#include "output.hpp"

#include <nlohmann/json.hpp>

#include "interrupts.hpp"
#include "os/front/command.hpp"

namespace polypool::cli {
namespace {

constexpr size_t kMostPending = 64 << 10;
constexpr int kPatienceMs = 2000;

os::front::File take_stdout() {
  os::front::File file = os::front::File::take_standard_output();
  if (!file) throw system_failure("cannot write the results");
  return file;
}

}  // namespace

Output::Output(bool raw)
    : raw_(raw), is_terminal_(os::front::is_terminal(stdout)), writer_(take_stdout()) {}

std::string Output::spelled(Answer answer) const {
  if (auto* bytes = std::get_if<Bytes>(&answer)) return std::move(bytes->data);
  auto& json = std::get<std::string>(answer);
  if (raw_ && json.starts_with('"')) return nlohmann::json::parse(json).get<std::string>() + '\n';
  return std::move(json) + '\n';
}

void Output::print(std::string_view text) {
  pending_ += text;
  if (pending_.size() > kMostPending) flush();
}

void Output::advance(std::optional<size_t> size) {
  if (!size) throw system_failure("cannot write the results");
  written_ += *size;
  if (written_ < pending_.size()) return;
  pending_.clear();
  written_ = 0;
}

void Output::flush() {
  while (!pending_.empty() && interrupts::count() == 0) advance(writer_.write(unwritten()));
}

bool Output::finish() {
  flush();
  while (!pending_.empty()) {
    const std::optional<size_t> size = writer_.write_within(unwritten(), kPatienceMs);
    if (size == 0U) return false;
    advance(size);
  }
  return true;
}

}  // namespace polypool::cli
