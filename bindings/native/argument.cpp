#include "argument.hpp"

#include <array>
#include <cstring>

namespace polypool::native {
namespace {

namespace type = msgpack::type;

struct Element {
  const char* name;
  uint64_t size;
};
constexpr auto kElements = std::to_array<Element>({
    {"int8", 1},
    {"uint8", 1},
    {"int16", 2},
    {"uint16", 2},
    {"int32", 4},
    {"uint32", 4},
    {"int64", 8},
    {"uint64", 8},
    {"float32", 4},
    {"float64", 8},
});

void require_sound(bool holds) {
  if (!holds) throw Failure{TP_BAD_VALUE, "arg: a typed array or a shared value is malformed"};
}

uint64_t take_number(std::string_view& bytes) {
  uint64_t number = 0;
  require_sound(bytes.size() >= sizeof number);
  std::memcpy(&number, bytes.data(), sizeof number);
  bytes.remove_prefix(sizeof number);
  return number;
}

tp_buffer to_read(const void* data, size_t size) { return {const_cast<void*>(data), size, 0}; }

}  // namespace

Argument::Argument(const msgpack::object& value, Shares& shares) : shares_(shares) {
  write(value, nullptr);
  json_ = json_of(plain_.bytes(), "arg");
}

void Argument::write(const msgpack::object& value, const SharedValue* home) {
  switch (value.type) {
    case type::ARRAY:
      plain_.pack_array(value.via.array.size);
      for (const auto& item : codec::items(value)) write(item, home);
      break;
    case type::MAP:
      plain_.pack_map(value.via.map.size);
      for (const auto& [key, item] : codec::entries(value)) {
        plain_.pack(key);
        write(item, home);
      }
      break;
    case type::FLOAT32:
    case type::FLOAT64: plain_.pack_real(value.via.f64); break;
    case type::BIN: write_buffer(to_read(value.via.bin.ptr, value.via.bin.size), ""); break;
    case type::EXT: write_extension(value, home); break;
    default: plain_.pack(value);
  }
}

void Argument::write_extension(const msgpack::object& value, const SharedValue* home) {
  std::string_view payload(value.via.ext.data(), value.via.ext.size);
  const int8_t code = value.via.ext.type();
  if (code == codec::kTypedArrayType) {
    write_typed_array(payload);
  } else if (code == codec::kRegionType && home) {
    write_placed(payload, *home);
  } else if (code == codec::kShareType && !home) {
    const SharedValue& shared = shares_.find(take_number(payload));
    write(codec::Parsed(shared.description).root, &shared);
  } else {
    plain_.pack(value);
  }
}

void Argument::write_placed(std::string_view place, const SharedValue& home) {
  const uint64_t offset = take_number(place);
  const uint64_t size = take_number(place);
  require_sound(offset <= home.memory.size() && size <= home.memory.size() - offset);
  write_buffer({home.memory.data() + offset, size, tp_share_writable(home.share.get())}, place);
}

void Argument::write_typed_array(std::string_view array) {
  require_sound(array.size() >= 8);
  const size_t header_size = 8 + 8 * static_cast<uint8_t>(array[1]);
  require_sound(array.size() >= header_size);
  const std::string_view elements = array.substr(header_size);
  std::vector<uint64_t>& copy = aligned_copies_.emplace_back(elements.size() / 8 + 1);
  std::memcpy(copy.data(), elements.data(), elements.size());
  write_buffer(to_read(copy.data(), elements.size()), array.substr(0, header_size));
}

void Argument::write_buffer(const tp_buffer& buffer, std::string_view header) {
  plain_.pack_map(header.empty() ? 1 : 3);
  plain_.pack("$buffer").pack(buffers_.size());
  buffers_.push_back(buffer);
  if (header.empty()) return;

  const size_t code = take_number(header) & 0xff;
  require_sound(code >= 1 && code <= kElements.size());
  const Element& element = kElements[code - 1];
  std::vector<uint64_t> shape;
  uint64_t size = element.size;
  while (!header.empty()) {
    shape.push_back(take_number(header));
    require_sound(!__builtin_mul_overflow(size, shape.back(), &size));
  }
  require_sound(size == buffer.size);
  plain_.pack("type").pack(element.name);
  plain_.pack("shape").pack(shape);
}

}  // namespace polypool::native
