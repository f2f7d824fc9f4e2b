#pragma once

#include <string>

#include "answer.hpp"
#include "os/front/streams.hpp"

namespace polypool::cli {

// A stdout that holds only results. Make it before the pool, whose workers then get stderr instead.
class Output {
 public:
  explicit Output(bool raw);

  // What to print for it. Not for a Failure.
  std::string spelled(Answer answer) const;
  void print(std::string_view text);
  // Waits for the reader, unless the command is interrupted.
  void flush();
  // After an interrupt, this still waits for a reader that makes progress. False if output is lost.
  bool finish();
  bool is_terminal() const { return is_terminal_; }

 private:
  std::string_view unwritten() const { return std::string_view(pending_).substr(written_); }
  // Takes what a write gave.
  void advance(std::optional<size_t> size);

  bool raw_;
  bool is_terminal_;
  os::front::Writer writer_;
  std::string pending_;
  size_t written_ = 0;  // of `pending_`
};

}  // namespace polypool::cli
