// Input and output that may stall, and the command's one way to wait.
#pragma once

#include <memory>

#include "os/front/file.hpp"

namespace polypool::os::front {

// A read or write that is under way, where a system cannot say that one would not block.
class Transfer;

class Reader {
 public:
  enum class Outcome : uint8_t { kGoesOn, kEnded, kFailed };

  explicit Reader(File file);

  // Appends one read, for which it waits. After kFailed, errno says why.
  Outcome read(std::string& text);

 private:
  friend bool wait_for_work(int32_t queue, Reader* input, int timeout_ms);

  std::shared_ptr<File> file_;
  std::shared_ptr<Transfer> transfer_;
};

// Each call gives how much was taken, or fails with errno. The next one goes on with the rest.
class Writer {
 public:
  explicit Writer(File file);

  // Waits for the reader, unless an interrupt comes or has come since wait_for_work.
  std::optional<size_t> write(std::string_view data);
  // Gives 0 if the reader has gone, or takes nothing in that time. It heeds no interrupt.
  std::optional<size_t> write_within(std::string_view data, int timeout_ms);

 private:
  std::shared_ptr<File> file_;
  std::shared_ptr<Transfer> transfer_;
};

// Until a queue's descriptor is readable, or `input` (null: none) is, or the time (-1: none) is up,
// or an interrupt has come since the last call. True if a read of `input` would not wait.
bool wait_for_work(int32_t queue, Reader* input, int timeout_ms);

}  // namespace polypool::os::front
