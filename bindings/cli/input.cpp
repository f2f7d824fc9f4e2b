#include "input.hpp"

#include <algorithm>
#include <filesystem>

#include "failure.hpp"
#include "os/paths.hpp"

namespace polypool::cli {
namespace {

// 64-bit FNV-1a. Journals hold it, so it never changes.
constexpr uint64_t kHashStart = 0xcbf29ce484222325;

uint64_t hashed(uint64_t hash, std::string_view bytes) {
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

std::optional<uint64_t> size_of(const std::string& name) {
  const auto facts =
      name == "-" ? os::front::File::standard_input().facts() : os::front::facts_of_readable(name);
  if (!facts) throw system_failure("cannot open " + name, TP_INVALID);
  if (!facts->is_regular) return std::nullopt;
  return facts->size;
}

os::front::File temporary_file() {
  const std::string directory = os::text_of(std::filesystem::temp_directory_path());
  os::front::File file = os::front::File::temporary_in(directory);
  if (!file) throw system_failure("cannot keep a copy of the input in " + directory);
  return file;
}

}  // namespace

Input::Input(const std::vector<std::string>& files, bool is_null_separated, size_t longest)
    : is_null_separated_(is_null_separated), longest_(longest) {
  if (std::ranges::count(files, "-") > 1) throw Failure(TP_INVALID, "stdin (-) is named twice");
  for (const std::string& name : files) files_.push_back({name, size_of(name)});
  open_file(0);
}

os::front::File Input::File::open() const {
  if (copy) return copy.rewound();
  return name == "-" ? os::front::File::standard_input() : os::front::File::open_to_read(name);
}

void Input::open_file(size_t index) {
  lines_.reset();
  current_ = index;
  bytes_given_ = 0;
  if (index == files_.size()) return;

  const File& file = files_[index];
  os::front::File opened = file.open();
  if (!opened) throw system_failure("cannot open " + file.name, TP_INVALID);
  lines_.emplace(std::move(opened), is_null_separated_, longest_);
}

Fingerprint Input::survey() {
  uint64_t hash = kHashStart;
  while (!at_end()) {
    File& file = files_[current_];
    if (!file.copy && (file.name == "-" || !file.size)) {
      file.copy = temporary_file();
      file.size = 0;
    }
    const std::string_view bytes = lines_->fill();
    if (file.copy) {
      if (!file.copy.write_all(bytes)) throw system_failure("cannot keep a copy of the input");
      *file.size += bytes.size();
    }
    while (const auto line = next()) hash = hashed(hashed(hash, *line), {"\0", 1});
  }
  const Fingerprint fingerprint{given_, hash};
  given_ = 0;
  open_file(0);
  return fingerprint;
}

void Input::fill() { lines_->fill(); }

std::optional<std::string_view> Input::next() {
  if (at_end()) return std::nullopt;
  std::optional<std::string_view> line;
  try {
    line = lines_->next();
  } catch (Failure& failure) {
    if (files_.size() > 1) failure.place = files_[current_].name + ": ";
    throw;
  }
  if (line) {
    place_ = {given_++, current_, lines_->number(), lines_->bytes_given() - bytes_given_};
    bytes_given_ = lines_->bytes_given();
  } else if (lines_->at_end()) {
    open_file(current_ + 1);
  }
  return line;
}

uint64_t Input::total_bytes() const {
  uint64_t total = 0;
  for (const File& file : files_) {
    if (!file.size) return 0;
    total += *file.size;
  }
  return total;
}

const std::string* Input::file_of(const Place& place) const {
  return files_.size() > 1 ? &files_[place.file].name : nullptr;
}

std::string Input::name_of(const Place& place) const {
  const std::string* file = file_of(place);
  return (file ? *file + ':' : "") + std::to_string(place.line);
}

}  // namespace polypool::cli
