#include "journal.hpp"

#include <boost/algorithm/hex.hpp>
#include <charconv>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "os/paths.hpp"

namespace polypool::cli {
namespace {

using nlohmann::ordered_json;

constexpr int kVersion = 1;
constexpr std::string_view kFormat = "polypool map journal";
constexpr std::string_view kItem = R"({"item":)";
constexpr std::string_view kValue = R"(,"value":)";
constexpr std::string_view kBytes = R"(,"bytes":")";

struct Record {
  uint64_t item;
  Answer answer;
};

std::string header_for(const Work& work, const MapSettings& settings, Fingerprint input) {
  const std::vector<uint64_t> hash = {input.hash};
  std::string digits;
  boost::algorithm::hex_lower(hash, std::back_inserter(digits));
  const ordered_json header = {
      {"format", kFormat},
      {"version", kVersion},
      {"script", os::file_name(work.script)},
      {"name", work.function},
      {"input", settings.lines || settings.null_separated ? "text" : "json"},
      {"items", input.items},
      {"hash", digits},
  };
  return header.dump(-1, ' ', false, ordered_json::error_handler_t::replace);
}

// Takes `front` and `back` off the text, if it has both.
bool unwrap(std::string_view& text, std::string_view front, std::string_view back) {
  const size_t around = front.size() + back.size();
  if (text.size() < around || !text.starts_with(front) || !text.ends_with(back)) return false;
  text = text.substr(front.size(), text.size() - around);
  return true;
}

// Not parsed as a whole, so that a value comes back as the very text that was printed.
std::optional<Record> read_record(std::string_view line) {
  if (!unwrap(line, kItem, "}")) return std::nullopt;
  uint64_t item = 0;
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), item);
  if (error != std::errc()) return std::nullopt;
  std::string_view rest = line.substr(end - line.data());
  if (unwrap(rest, kValue, "")) {
    if (!ordered_json::accept(rest) || rest.find('\0') != std::string_view::npos)
      return std::nullopt;
    return Record{item, std::string(rest)};
  }
  if (!unwrap(rest, kBytes, "\"")) return std::nullopt;
  try {
    return Record{item, Bytes{boost::algorithm::unhex(std::string(rest))}};
  } catch (const boost::algorithm::hex_decode_error&) {
    return std::nullopt;
  }
}

}  // namespace

Journal::Journal(const Work& work, const MapSettings& settings, Fingerprint input)
    : path_(*settings.journal), raw_(work.raw), items_(input.items) {
  lock();
  reader_.open(os::path_of(path_), std::ios::binary);
  const std::string header = header_for(work, settings, input);
  std::string first;
  std::getline(reader_, first);
  const bool is_new = reader_.eof() && header.starts_with(first);
  uint64_t whole = 0;
  if (is_new) {
    pending_ = header + '\n';
  } else {
    check_header(first, header);
    whole = index_records(first.size() + 1);
  }
  if (!file_.truncate(whole)) throw system_failure("cannot write the journal " + path_);
  flush();
}

Failure Journal::refusal(const std::string& why) const {
  return {TP_INVALID, "cannot resume from " + path_ + ": " + why};
}

void Journal::lock() {
  file_ = os::front::File::open_to_append(path_);
  if (!file_) throw system_failure("cannot open the journal " + path_, TP_INVALID);
  const auto facts = file_.facts();
  if (!facts || !facts->is_regular) throw refusal("it is not a regular file");
  if (!file_.try_lock()) throw refusal("another run is using it");
}

void Journal::check_header(const std::string& found, const std::string& wanted) const {
  ordered_json theirs = ordered_json::parse(found, nullptr, false);
  const ordered_json ours = ordered_json::parse(wanted);
  const auto differs = [&](const char* key) { return theirs[key] != ours[key]; };
  if (reader_.eof() || !theirs.is_object() || differs("format"))
    throw refusal("it is not a journal");
  if (differs("version")) {
    throw refusal("it has version " + theirs["version"].dump() +
                  ", and this polypool reads version " + std::to_string(kVersion));
  }
  const std::string advice = "; remove it to start again";
  if (differs("script")) throw refusal("it is for the script " + theirs["script"].dump() + advice);
  if (differs("name")) throw refusal("it is for --name " + theirs["name"].dump() + advice);
  if (differs("input")) throw refusal("it read the lines as " + theirs["input"].dump() + advice);
  if (differs("items") || differs("hash")) throw refusal("the input has changed" + advice);
}

// Gives the size of the file without a torn last record.
uint64_t Journal::index_records(uint64_t offset) {
  offsets_.resize(items_);
  std::string line;
  for (uint64_t number = 2; std::getline(reader_, line) && !reader_.eof(); ++number) {
    const std::optional<Record> record = read_record(line);
    if (!record && reader_.peek() == EOF) break;
    if (!record || record->item >= items_) {
      throw refusal("its line " + std::to_string(number) +
                    " is damaged; delete that line, and its task runs again");
    }
    if (std::holds_alternative<Bytes>(record->answer) && !raw_)
      throw refusal("it holds bytes, which need --raw");
    offsets_[record->item] = offset;
    offset += line.size() + 1;
  }
  if (reader_.bad()) throw system_failure("cannot read the journal " + path_);
  reader_.clear();
  return offset;
}

std::optional<Answer> Journal::find(uint64_t item) {
  if (item >= items_) throw refusal("the input has grown during this run");
  if (offsets_.empty() || offsets_[item] == 0) return std::nullopt;
  // Seeking empties the buffer, and most records follow the one before.
  if (reader_at_ != offsets_[item]) reader_.seekg(static_cast<std::streamoff>(offsets_[item]));
  std::string line;
  std::getline(reader_, line);
  reader_at_ = offsets_[item] + line.size() + 1;
  std::optional<Record> record = read_record(line);
  if (!record || record->item != item) throw refusal("it has changed during this run");
  return std::move(record->answer);
}

void Journal::add(uint64_t item, const Answer& answer) {
  pending_.append(kItem).append(std::to_string(item));
  if (const auto* bytes = std::get_if<Bytes>(&answer)) {
    pending_.append(kBytes).append(boost::algorithm::hex_lower(bytes->data)).append("\"");
  } else {
    pending_.append(kValue).append(std::get<std::string>(answer));
  }
  pending_ += "}\n";
}

void Journal::flush() {
  if (!file_.write_all(pending_)) throw system_failure("cannot write the journal " + path_);
  pending_.clear();
}

}  // namespace polypool::cli
