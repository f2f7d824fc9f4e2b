#include "os/front/streams.hpp"

#include <poll.h>

#include <algorithm>
#include <climits>
#include <tuple>

#include "os/front/posix/descriptors.hpp"

namespace polypool::os::front {
namespace {

// Whoever shares the file may have made it non-blocking.
bool is_worth_retrying() { return errno == EINTR || errno == EAGAIN; }

}  // namespace

Reader::Reader(File file) : file_(std::make_shared<File>(std::move(file))) {}

Reader::Outcome Reader::read(std::string& text) {
  std::array<char, 64 << 10> chunk;
  pollfd entry{file_->descriptor(), POLLIN, 0};
  poll(&entry, 1, -1);
  const ssize_t size = ::read(entry.fd, chunk.data(), chunk.size());
  if (size < 0) return is_worth_retrying() ? Outcome::kGoesOn : Outcome::kFailed;
  text.append(chunk.data(), size);
  return size > 0 ? Outcome::kGoesOn : Outcome::kEnded;
}

Writer::Writer(File file) : file_(std::make_shared<File>(std::move(file))) {}

std::optional<size_t> Writer::write(std::string_view data) {
  const ssize_t size = ::write(file_->descriptor(), data.data(), data.size());
  if (size >= 0) return size;
  if (!is_worth_retrying()) return std::nullopt;
  std::array<pollfd, 2> entries{{{file_->descriptor(), POLLOUT, 0}, {interrupt_bell(), POLLIN, 0}}};
  poll(entries.data(), entries.size(), -1);
  return 0;
}

std::optional<size_t> Writer::write_within(std::string_view data, int timeout_ms) {
  for (;;) {
    pollfd entry{file_->descriptor(), POLLOUT, 0};
    if (poll(&entry, 1, timeout_ms) < 0 && errno == EINTR) continue;
    if (entry.revents != POLLOUT) return 0;
    // A pipe that has room takes this much without blocking.
    const ssize_t size = ::write(entry.fd, data.data(), std::min<size_t>(data.size(), PIPE_BUF));
    if (size >= 0) return size;
    if (!is_worth_retrying()) return std::nullopt;
  }
}

bool wait_for_work(int32_t queue, Reader* input, int timeout_ms) {
  std::array<pollfd, 3> entries{{{queue, POLLIN, 0},
                                 {input ? input->file_->descriptor() : -1, POLLIN, 0},
                                 {interrupt_bell(), POLLIN, 0}}};
  poll(entries.data(), entries.size(), timeout_ms);
  if (entries[2].revents != 0) {
    char ring = 0;
    std::ignore = ::read(entries[2].fd, &ring, 1);
  }
  return entries[1].revents != 0;
}

}  // namespace polypool::os::front
