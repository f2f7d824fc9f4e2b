// What the Python, Lua and native bindings share to convert values with msgpack-cxx.
#pragma once

#include <polypool.h>

#include <algorithm>
#include <bit>
#include <msgpack.hpp>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

namespace polypool::codec {

// Those of docs/values.md.
enum Extension : int8_t {
  kTimestampType = -1,
  kTypedArrayType = 0x50,
  kShareType = 0x51,
  kRegionType = 0x52
};

// A value that cannot cross. Its path grows at the front as it passes up through containers.
struct Unfit {
  std::string why;
  std::string path{};
  tp_status status = TP_BAD_VALUE;

  void within_index(int64_t index) { path.insert(0, '[' + std::to_string(index) + ']'); }

  void within_key(std::string_view key) {
    const auto is_letter = [](unsigned char c) { return c == '_' || c >= 0x80 || std::isalnum(c); };
    const bool is_word = !key.empty() && !std::isdigit(static_cast<unsigned char>(key[0])) &&
                         std::ranges::all_of(key, is_letter);
    path.insert(0, is_word ? '.' + std::string(key) : "[\"" + std::string(key) + "\"]");
  }

  // What follows the value's name.
  std::string message() const {
    return (path.size() > 200 ? path.substr(0, 200) + "..." : path) + ": " + why;
  }
};

// Refuses to grow past its limit, or to go too deep or in a circle.
class Writer : public msgpack::packer<Writer> {
 public:
  explicit Writer(int64_t limit) : packer(*this), limit_(limit) {}

  void write(const char* data, size_t size) {
    require_room(size);
    bytes_.append(data, size);
  }

  // pack_double would turn 1.0 into an integer.
  void pack_real(double value) {
    const auto bits = std::bit_cast<uint64_t>(value);
    std::array<char, 9> encoded{'\xcb'};
    for (size_t i = 1; i < encoded.size(); ++i)
      encoded[i] = static_cast<char>(bits >> (64 - 8 * i));
    write(encoded.data(), encoded.size());
  }

  // A small value that shares its parts can spell out to any size. So in a large one, a container
  // that comes again only refers to its first place, and reaches the limit without taking memory.
  // True if the address was noted for that, and so must not pass to another container.
  template <typename Body>
  bool pack_container(const void* address, const Body& pack_parts) {
    const auto seen = seen_.find(address);
    if (seen != seen_.end() && depth_ <= seen->second.depth) {
      insert(seen->second.stretch, seen->second.stretch.size());
      return false;
    }
    const Point start = here();
    enter(address);
    pack_parts();
    --depth_;
    if (size() < kLargeValue || size() - start.size < kWorthNoting) return false;
    seen_[address] = {{start, here()}, depth_};
    return true;
  }

  // As `write`, but large data stays where it is until `for_each_piece` gives it out. True in that
  // case: the caller then keeps it alive and in place.
  bool write_or_borrow(std::string_view data) {
    // What has grown huge may be one string, over and over.
    if (data.size() < (size() < kHugeValue ? kWorthBorrowing : kWorthBorrowingIfHuge)) {
      write(data.data(), data.size());
      return false;
    }
    insert(data, data.size());
    return true;
  }

  // The whole value, in order.
  template <typename Visit>
  void for_each_piece(const Visit& visit) const {
    spell_out({{}, here()}, visit);
  }

  size_t size() const { return bytes_.size() + inserted_size_; }

  // The whole value, if it is small.
  const std::string& bytes() const { return bytes_; }

 private:
  static constexpr size_t kLargeValue = 1 << 20;
  static constexpr size_t kHugeValue = 16 << 20;
  static constexpr size_t kWorthNoting = 64;
  static constexpr size_t kWorthBorrowing = 1 << 16;
  static constexpr size_t kWorthBorrowingIfHuge = 512;

  // How much there was of each at some moment.
  struct Point {
    size_t bytes, inserts, size;
  };

  struct Stretch {
    size_t size() const { return end.size - start.size; }
    Point start, end;
  };

  struct Place {
    Stretch stretch;
    size_t depth;
  };

  // A part that is not in bytes_: borrowed data, or an earlier stretch again.
  using Part = std::variant<std::string_view, Stretch>;
  struct Insert {
    size_t position;
    Part part;
  };

  Point here() const { return {bytes_.size(), inserts_.size(), size()}; }

  void require_room(size_t more) const {
    if (more > limit_ - size()) throw Unfit{"the value is larger than the max_value_size"};
  }

  void insert(const Part& part, size_t size) {
    require_room(size);
    inserts_.push_back({bytes_.size(), part});
    inserted_size_ += size;
  }

  template <typename Visit>
  void spell_out(const Stretch& stretch, const Visit& visit) const {
    const std::string_view own = bytes_;
    size_t start = stretch.start.bytes;
    for (size_t index = stretch.start.inserts; index < stretch.end.inserts; ++index) {
      const auto& [position, part] = inserts_[index];
      visit(own.substr(start, position - start));
      if (const auto* earlier = std::get_if<Stretch>(&part)) {
        spell_out(*earlier, visit);
      } else {
        visit(std::get<std::string_view>(part));
      }
      start = position;
    }
    visit(own.substr(start, stretch.end.bytes - start));
  }

  void enter(const void* container) {
    const auto ancestors = std::span(ancestors_).first(depth_);
    if (std::ranges::find(ancestors, container) != ancestors.end())
      throw Unfit{"a cycle cannot cross"};
    if (depth_ == ancestors_.size())
      throw Unfit{"it is nested more than " + std::to_string(TP_MAX_DEPTH) + " levels deep"};
    ancestors_[depth_++] = container;
  }

  size_t limit_;
  std::string bytes_;
  std::vector<Insert> inserts_;
  size_t inserted_size_ = 0;
  std::array<const void*, TP_MAX_DEPTH> ancestors_;
  size_t depth_ = 0;
  std::unordered_map<const void*, Place> seen_;
};

// One value, whose text points into `data`.
class Parsed {
 public:
  explicit Parsed(std::string_view data) {
    const size_t most = data.size();
    const auto borrow = [](msgpack::type::object_type, size_t, void*) { return true; };
    try {
      // Unpacking allocates for each count that it reads. In a small value, that is little.
      msgpack::null_visitor skip;
      if (most > 256 && !msgpack::parse(data.data(), data.size(), skip)) {
        throw msgpack::unpack_error("it is cut short");
      }
      root = msgpack::unpack(zone_, data.data(), data.size(), borrow, nullptr,
                             {most, most, most, most, most, TP_MAX_DEPTH});
    } catch (const msgpack::unpack_error& error) {
      throw Unfit{std::string("malformed MessagePack: ") + error.what()};
    }
  }

  msgpack::object root;

 private:
  msgpack::zone zone_{512};
};

inline std::span<const msgpack::object_kv> entries(const msgpack::object& map) {
  return {map.via.map.ptr, map.via.map.size};
}

inline std::span<const msgpack::object> items(const msgpack::object& array) {
  return {array.via.array.ptr, array.via.array.size};
}

inline void within_key(Unfit& unfit, const msgpack::object& key) {
  switch (key.type) {
    case msgpack::type::STR: unfit.within_key(key.as<std::string_view>()); break;
    case msgpack::type::POSITIVE_INTEGER:
    case msgpack::type::NEGATIVE_INTEGER: unfit.within_index(key.via.i64); break;
    default: unfit.path.insert(0, "[...]");
  }
}

}  // namespace polypool::codec
