#include "payload/share.hpp"

#include <cstring>

#include "os/system.hpp"
#include "value/json.hpp"
#include "value/walk.hpp"

namespace polypool {
namespace {

namespace type = msgpack::type;

constexpr size_t kAlignment = 64;

// Random, so that no data holds it by chance, even data that another process has printed.
const std::string& json_key() {
  static const auto* const key =
      new std::string("$polypool_share_" + std::to_string(os::random_number()));
  return *key;
}

// Whether it is writable, the obstacle, and the descriptions.
template <typename Descriptions>
using Table = std::tuple<bool, std::string, Descriptions>;

template <typename Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string extension(int8_t code, std::string_view payload) {
  StringStream out;
  msgpack::packer(out).pack_ext(payload.size(), code);
  return out.bytes.append(payload);
}

using Replace = std::function<std::optional<std::string>(const msgpack::object&)>;

// Of a container, only the head.
void pack_part(const msgpack::object& part, StringStream& out) {
  msgpack::packer packer(out);
  switch (part.type) {
    case type::ARRAY: packer.pack_array(part.via.array.size); break;
    case type::MAP: packer.pack_map(part.via.map.size); break;
    case type::FLOAT32:
    case type::FLOAT64: pack_real(out, part.via.f64); break;
    default: packer.pack(part);
  }
}

// Packs the value again. Where `replace` gives MessagePack for a part, that takes its place.
void rewrite(const msgpack::object& value, StringStream& out, const Replace& replace) {
  const auto close = [](const msgpack::object&) {};
  Walk walk(value);
  for (bool goes_on = true; goes_on;) {
    if (const auto replacement = walk.is_within_key() ? std::nullopt : replace(walk.part())) {
      out.bytes += *replacement;
      goes_on = walk.skip(close);
    } else {
      pack_part(walk.part(), out);
      goes_on = walk.advance(close);
    }
  }
}

std::optional<uint64_t> id_in(const msgpack::object& value) {
  if (value.type != type::MAP || value.via.map.size != 1) return std::nullopt;
  const auto& [key, id] = entries(value)[0];
  if (key.as<std::string_view>() != json_key() || id.type != type::POSITIVE_INTEGER)
    return std::nullopt;
  return id.via.u64;
}

}  // namespace

Share::Share(std::shared_ptr<Ledger> owner, bool writable)
    : owner_(std::move(owner)),
      id_(Segment::new_id()),
      writable_(writable),
      memory_(os::create_growing_memory()) {}

Share::Share(std::shared_ptr<Segment> segment) : id_(segment->id()), segment_(std::move(segment)) {
  const size_t end = segment_->size() - sizeof(uint32_t);
  uint32_t size = 0;
  std::memcpy(&size, os::read_at(segment_->fd(), end, sizeof size).data(), sizeof size);
  if (size > end) throw Error(TP_BAD_VALUE, "the shared value is damaged");
  const std::string table = os::read_at(segment_->fd(), end - size, size);
  std::tie(writable_, obstacle_, descriptions_) =
      unpack_value(table)->as<Table<decltype(descriptions_)>>();
}

uint64_t Share::add(const void* data, size_t size) {
  if (!memory_) throw Error(TP_INVALID, "the share is sealed");
  const size_t offset = (size_ + kAlignment - 1) / kAlignment * kAlignment;
  os::write_to_memory(memory_.get(), offset, data, size);
  size_ = offset + size;
  return offset;
}

void Share::describe(const std::string& language, uint8_t format, std::string_view bytes) {
  const uint64_t offset =
      add(bytes.data(), bytes.size());  // NOLINT(bugprone-suspicious-stringview-data-usage)
  descriptions_[language] = {format, offset, bytes.size()};
}

void Share::seal(std::string obstacle) {
  obstacle_ = std::move(obstacle);
  std::string table = pack_value(std::tie(writable_, obstacle_, descriptions_));
  table += bytes_of(static_cast<uint32_t>(table.size()));
  add(table.data(), table.size());
  os::seal_memory(memory_.get(), !writable_);
  segment_ = std::make_shared<Segment>(id_, std::move(memory_));
  segment_->charge_to(owner_);
}

void Share::store(std::string_view value) {
  const auto place = [&](std::string_view buffer, std::string_view shape) {
    const uint64_t offset =
        add(buffer.data(), buffer.size());  // NOLINT(bugprone-suspicious-stringview-data-usage)
    const std::string range = bytes_of(offset) + bytes_of<uint64_t>(buffer.size());
    return extension(kPlacedBufferExtension, range + std::string(shape));
  };
  const auto place_buffers = [&](const msgpack::object& part) -> std::optional<std::string> {
    if (part.type == type::BIN) return place({part.via.bin.ptr, part.via.bin.size}, "");
    if (part.type != type::EXT) return std::nullopt;
    if (part.via.ext.type() == kShareExtension)
      throw Error(TP_BAD_VALUE, "a shared value cannot hold another");
    if (part.via.ext.type() != kTypedArrayExtension) return std::nullopt;
    const std::string_view array(part.via.ext.data(), part.via.ext.size);
    const size_t head = array.size() < 2 ? 8 : 8 + 8 * static_cast<uint8_t>(array[1]);
    if (head > array.size()) throw Error(TP_BAD_VALUE, "a typed array is cut short");
    return place(array.substr(head), array.substr(0, head));
  };
  StringStream description;
  rewrite(*unpack_value(value), description, place_buffers);
  describe("", TP_FORMAT_MSGPACK, description.bytes);
  seal("");
}

const std::shared_ptr<Segment>& Share::segment() const {
  if (!segment_) throw Error(TP_INVALID, "the share is not sealed yet");
  return segment_;
}

const Share::Description& Share::description_for(const std::string& language) const {
  auto found = descriptions_.find(language);
  if (found == descriptions_.end()) found = descriptions_.find("");
  if (found != descriptions_.end()) return found->second;
  throw Error(TP_BAD_VALUE, "the shared value cannot cross to " +
                                (language.empty() ? "another language" : language) +
                                (obstacle_.empty() ? "" : ": " + obstacle_));
}

Share::Content Share::content(const std::string& language) {
  const auto& [format, offset, size] = description_for(language);
  const size_t whole = segment()->size();
  if (offset > whole || size > whole - offset)
    throw Error(TP_BAD_VALUE, "the shared value is damaged");
  const std::lock_guard lock(mutex_);
  if (!mapping_.data()) mapping_ = os::Mapping(segment_->fd(), whole, os::Mapping::Mode::ReadOnly);
  return {format, {mapping_.data() + offset, size}};
}

os::Mapping Share::view(bool is_private) const {
  using Mode = os::Mapping::Mode;
  const Mode shared = writable_ ? Mode::Writable : Mode::ReadOnly;
  return {segment()->fd(), segment()->size(), is_private ? Mode::CopyOnWrite : shared};
}

std::string json_for_share(uint64_t id) {
  return "{\"" + json_key() + "\":" + std::to_string(id) + '}';
}

std::string json_with_shares_to_msgpack(std::string_view json, std::vector<uint64_t>& ids) {
  std::string plain = json_to_msgpack(json, "arg");
  if (json.find(json_key()) == std::string_view::npos) return plain;
  const auto refer = [&](const msgpack::object& part) -> std::optional<std::string> {
    const auto id = id_in(part);
    if (!id) return std::nullopt;
    ids.push_back(*id);
    return extension(kShareExtension, bytes_of(*id));
  };
  StringStream out;
  rewrite(*unpack_value(plain), out, refer);
  return std::move(out.bytes);
}

}  // namespace polypool
