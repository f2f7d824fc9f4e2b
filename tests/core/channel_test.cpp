#include "channel/channel.hpp"

#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "os/socket.hpp"

namespace polypool::channel {
namespace {

struct Channels : testing::Test {
  std::optional<std::string> read() {
    if (!far.poll() || !far.peek()) return std::nullopt;
    std::string payload(far.payload());
    far.consume();
    return payload;
  }

  bool was_rung() const {
    return os::wait_readable(far.socket(), 0ns) && os::silence(far.socket());
  }

  os::Bell sockets;
  Channel near{Channel::Side::Near, Channel::create_memory(), std::move(sockets.near)};
  Channel far{Channel::Side::Far, os::Fd::copy_of(near.memory_fd()), std::move(sockets.far)};
};

TEST_F(Channels, CarryPayloadsOfAnySizeInOrderAcrossWraps) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::deque<std::string> sent;
  for (int step = 0; step < 20'000; ++step) {
    const std::string payload(random() % (random() % 20 == 0 ? 2 * kMaxInline : 300),
                              static_cast<char>(step));
    if (random() % 3 != 0 && near.write({.type = 1}, payload)) {
      sent.push_back(payload);
    } else if (!sent.empty()) {
      ASSERT_EQ(read(), sent.front());
      sent.pop_front();
    }
  }
}

TEST_F(Channels, GiveAFrameToTheReaderOrBackToTheWriterNeverBoth) {
  const uint64_t first = *near.write({.type = 1});
  const uint64_t second = *near.write({.type = 1});
  ASSERT_TRUE(far.poll() && far.peek() && far.claim());
  EXPECT_FALSE(near.take_back(first));
  far.consume();
  EXPECT_TRUE(near.take_back(second));
  ASSERT_TRUE(far.peek());
  EXPECT_FALSE(far.claim());
}

TEST_F(Channels, WakeOnlyASleeperAndOnlyOnce) {
  const auto send = [&] { near.write({.type = 1}), near.flush(); };
  send();
  EXPECT_FALSE(was_rung());
  far.listen(kFrames);
  send();
  EXPECT_TRUE(was_rung());
  send();
  EXPECT_FALSE(was_rung());
}

TEST_F(Channels, RefuseARingThatClaimsTooMuch) {
  near.shared().ends[0].written = kRingSize + kCacheLine;
  EXPECT_THROW(read(), Corrupt);
}

}  // namespace
}  // namespace polypool::channel
