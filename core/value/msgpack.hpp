// The few things that the core adds to msgpack-cxx.
#pragma once

#include <bit>
#include <msgpack.hpp>
#include <span>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace polypool {

// The extensions of docs/values.md.
inline constexpr int8_t kTypedArrayExtension = 0x50;
inline constexpr int8_t kShareExtension = 0x51;
inline constexpr int8_t kPlacedBufferExtension = 0x52;

struct StringStream {
  void write(const char* data, size_t size) { bytes.append(data, size); }
  std::string bytes;
};

// pack_double would turn 1.0 into an integer.
inline void pack_real(StringStream& out, double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  out.bytes += '\xcb';
  for (int shift = 56; shift >= 0; shift -= 8) out.bytes += static_cast<char>(bits >> shift);
}

template <typename Value>
std::string pack_value(const Value& value) {
  StringStream out;
  msgpack::pack(out, value);
  return std::move(out.bytes);
}

// Exactly one value, whose text points into `data`. Safe on hostile bytes.
inline msgpack::object_handle unpack_value(std::string_view data) {
  const size_t most = data.size();
  const msgpack::unpack_limit limit(most, most, most, most, most, TP_MAX_DEPTH);
  const auto borrow = [](msgpack::type::object_type, size_t, void*) { return true; };
  try {
    // Unpacking allocates for each count that it reads, so first see that the items are there.
    if (msgpack::null_visitor skip; !msgpack::parse(data.data(), data.size(), skip))
      throw msgpack::unpack_error("it is cut short, or holds an unknown marker");
    size_t end = 0;
    auto value = msgpack::unpack(data.data(), data.size(), end, borrow, nullptr, limit);
    if (end != data.size()) throw msgpack::unpack_error("bytes after the value");
    return value;
  } catch (const msgpack::unpack_error& error) {
    throw Error(TP_BAD_VALUE, std::string("malformed MessagePack: ") + error.what());
  }
}

inline std::span<const msgpack::object_kv> entries(const msgpack::object& map) {
  return {map.via.map.ptr, map.via.map.size};
}

inline std::span<const msgpack::object> items(const msgpack::object& array) {
  return {array.via.array.ptr, array.via.array.size};
}

}  // namespace polypool
