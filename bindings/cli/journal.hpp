// The file of `map --resume`. docs/cli.md gives its format, which every later release must read.
#pragma once

#include <fstream>
#include <vector>

#include "answer.hpp"
#include "commands.hpp"
#include "input.hpp"

namespace polypool::cli {

class Journal {
 public:
  // Opens it, or starts it. Throws, and changes nothing, if it is not about this very work.
  Journal(const Work& work, const MapSettings& settings, Fingerprint input);

  // The result of an item that an earlier run did.
  std::optional<Answer> find(uint64_t item);
  // Not for a Failure.
  void add(uint64_t item, const Answer& answer);
  // What was added now survives the end of this process.
  void flush();

 private:
  void lock();
  void check_header(const std::string& found, const std::string& wanted) const;
  uint64_t index_records(uint64_t offset);
  Failure refusal(const std::string& why) const;

  std::string path_;
  bool raw_;
  os::front::File file_;
  std::ifstream reader_;
  uint64_t reader_at_ = 0;
  std::vector<uint64_t> offsets_;  // of each item's record, or 0
  uint64_t items_;
  std::string pending_;
};

}  // namespace polypool::cli
