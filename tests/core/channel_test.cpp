#include "channel/channel.hpp"

#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "os/socket.hpp"
#include "os/system.hpp"
#include "payload/heap.hpp"

namespace polypool::channel {
namespace {

struct Channels : testing::Test {
  std::optional<std::string> read() {
    if (!far_side.poll() || !far_side.peek()) return std::nullopt;
    std::string payload(far_side.take_payload().bytes());
    far_side.consume();
    return payload;
  }

  bool was_rung() const {
    return os::wait_readable(far_side.socket(), 0ns) && os::silence(far_side.socket());
  }

  os::Bell sockets;
  std::pair<os::Fd, os::Fd> courier = os::create_courier();
  os::Fd memory = Channel::create_memory();
  Channel near_side{
      Channel::Side::Near,
      {os::Fd::copy_of(memory.get()), std::move(sockets.near_end), std::move(courier.first)},
      -1,
      nullptr};
  Channel far_side{Channel::Side::Far,
                   {std::move(memory), std::move(sockets.far_end), std::move(courier.second)},
                   -1,
                   nullptr};
  std::shared_ptr<Heap> heap = std::make_shared<Heap>(nullptr);
  uint64_t loan = 0;
};

TEST_F(Channels, CarryPayloadsOfAnySizeInOrderAcrossWraps) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::deque<std::string> sent;
  for (int step = 0; step < 20'000; ++step) {
    const std::string payload(random() % (random() % 20 == 0 ? 2 * kSmallPayload : 300),
                              static_cast<char>(step));
    if (random() % 3 != 0 && near_side.write({.type = 1}, heap->copy(payload), &loan)) {
      sent.push_back(payload);
    } else if (!sent.empty()) {
      ASSERT_EQ(read(), sent.front());
      sent.pop_front();
    }
  }
}

TEST_F(Channels, LendABlockUntilItsReaderLetsGo) {
  const auto send = [&](char letter) {
    const Payload payload = heap->copy(std::string(1 << 20, letter));
    EXPECT_TRUE(near_side.write({.type = 1}, payload, &loan) && far_side.poll() && far_side.peek());
    return payload.bytes().data();
  };
  const char* first_place = send('a');
  Payload borrowed = far_side.take_payload();
  far_side.consume();
  EXPECT_NE(send('b'), first_place);
  far_side.consume();
  heap->trim(os::now() + 1h);
  EXPECT_EQ(borrowed.bytes(), std::string(1 << 20, 'a'));
  borrowed = {};
  EXPECT_EQ(send('c'), first_place);
}

TEST_F(Channels, NeverReuseABlockWhoseBorrowerIsLost) {
  Payload payload = heap->copy(std::string(1 << 20, 'a'));
  ASSERT_TRUE(near_side.write({.type = 1}, payload, &loan) && far_side.poll() && far_side.peek());
  const Payload borrowed = far_side.take_payload();
  payload.block()->place.end_loan(loan, Place::kLostLoan);
  payload = {};
  for (int round = 0; round < 20; ++round) heap->copy(std::string(1 << 20, 'b'));
  heap->trim(os::now() + 1h);
  EXPECT_FALSE(heap->holds_memory());
  EXPECT_EQ(borrowed.bytes(), std::string(1 << 20, 'a'));
}

TEST_F(Channels, TellTheReaderOfASegmentThatHasGone) {
  Payload payload = heap->copy(std::string(1 << 20, 'a'));
  const uint64_t id = payload.block()->place.segment->id();
  ASSERT_TRUE(near_side.write({.type = 1}, payload, &loan));
  payload = {};
  ASSERT_TRUE(read() && far_side.segment(id));
  heap->trim(os::now() + 1h);
  ASSERT_TRUE(near_side.tell_gone_segments());
  EXPECT_FALSE(read() || far_side.segment(id));
}

TEST_F(Channels, RefuseAReferenceBeyondItsSegment) {
  Payload payload = heap->copy(std::string(1 << 20, 'a'));
  payload.block()->size = size_t{1} << 30;
  ASSERT_TRUE(near_side.write({.type = 1}, payload, &loan));
  EXPECT_THROW(read(), Corrupt);
}

TEST_F(Channels, GiveAFrameToTheReaderOrBackToTheWriterNeverBoth) {
  const uint64_t first = *near_side.write({.type = 1});
  const uint64_t second = *near_side.write({.type = 1});
  ASSERT_TRUE(far_side.poll() && far_side.peek() && far_side.claim());
  EXPECT_FALSE(near_side.take_back(first));
  far_side.consume();
  EXPECT_TRUE(near_side.take_back(second));
  ASSERT_TRUE(far_side.peek());
  EXPECT_FALSE(far_side.claim());
}

TEST_F(Channels, WakeOnlyASleeperAndOnlyOnce) {
  const auto send = [&] {
    near_side.write({.type = 1});
    near_side.flush();
  };
  send();
  EXPECT_FALSE(was_rung());
  far_side.listen(kFrames);
  send();
  EXPECT_TRUE(was_rung());
  send();
  EXPECT_FALSE(was_rung());
}

TEST_F(Channels, RefuseARingThatClaimsTooMuch) {
  near_side.shared().ends[0].written = kRingSize + kCacheLine;
  EXPECT_THROW(read(), Corrupt);
}

}  // namespace
}  // namespace polypool::channel
