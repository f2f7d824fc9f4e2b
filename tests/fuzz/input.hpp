// What the core's fuzz targets share.
#pragma once

#include <bit>
#include <string_view>

#include "channel/channel.hpp"
#include "require.hpp"

namespace polypool::fuzz {

// The fuzzer's bytes, as a list of decisions. After its end come zeros.
class Input {
 public:
  Input(const uint8_t* data, size_t size) : rest_(reinterpret_cast<const char*>(data), size) {}

  bool empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view bytes(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <typename T = uint8_t>
  T take() {
    T value{};
    bytes(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  // Small numbers are the ones that mean something, so most are small.
  uint64_t number() {
    const uint8_t first = take();
    return first < 0xf0 ? first % 8 : take<uint64_t>();
  }

  channel::Header header() {
    const uint8_t type = take();
    channel::Header header{.type = static_cast<uint8_t>(type < 0xf0 ? type % 16 : type)};
    // Fields differ in width for each kind of frame, so each pair of bytes is mostly small or zero.
    std::array<uint16_t, sizeof header.fields / 2> fields{};
    const uint16_t present = take<uint16_t>();
    for (size_t index = 0; index < fields.size(); ++index) {
      if (present >> index & 1) fields[index] = static_cast<uint16_t>(number());
    }
    std::memcpy(header.fields.data(), fields.data(), sizeof fields);
    return header;
  }

  // Overwrites a counter, a seat, or a word of the first frames, at either end.
  void scribble(channel::Layout& shared) {
    channel::End& end = shared.ends[take() % 2];
    const uint8_t place = take();
    const auto value = take() % 2 ? take<uint64_t>() : take() * channel::kCacheLine;
    switch (place) {
      case 0: end.written = value; break;
      case 1: end.consumed = value; break;
      case 2: end.listens = static_cast<uint32_t>(value); break;
      case 3: end.announced = value; break;
      case 4: shared.seats[1].began = static_cast<int64_t>(value); break;
      case 5: shared.seats[1].items = std::bit_cast<channel::ItemClaims>(value); break;
      default: reinterpret_cast<std::atomic<uint64_t>*>(end.ring.data())[place - 6] = value;
    }
  }

 private:
  std::string_view rest_;
};

}  // namespace polypool::fuzz
