#include "value/outcome.hpp"

#include <boost/endian/conversion.hpp>

#include "value/json.hpp"
#include "value/msgpack.hpp"

namespace polypool {
namespace {

constexpr int kMostCauses = 8;

// Skips one value, and gives its bytes.
std::string_view take_value(std::string_view& data) {
  size_t end = 0;
  msgpack::null_visitor skip;
  if (!msgpack::parse(data.data(), data.size(), end, skip)) throw msgpack::type_error();
  const std::string_view value = data.substr(0, end);
  data.remove_prefix(end);
  return value;
}

std::string_view entries_of(std::string_view map) {
  const size_t head = map[0] == '\xdf' ? 5 : map[0] == '\xde' ? 3 : 1;
  return map.substr(head);
}

// A longer chain than any runner makes is cut, so that nothing recurses far.
ErrorRecord read_record(tp_status status, const msgpack::object& map, std::string_view bytes,
                        int causes_left = 4 * kMostCauses) {
  ErrorRecord record;
  record.status = status;
  if (map.type != msgpack::type::MAP) throw msgpack::type_error();
  bytes = entries_of(bytes);
  for (const auto& [key_object, value] : entries(map)) {
    take_value(bytes);
    const std::string_view packed = take_value(bytes);
    if (value.is_nil()) continue;
    const auto key = key_object.as<std::string_view>();
    if (key == "message") record.message = valid_utf8(value.as<std::string_view>());
    if (key == "type") record.type = valid_utf8(value.as<std::string_view>());
    if (key == "stack") record.stack = valid_utf8(value.as<std::string_view>());
    if (key == "exit_code") record.exit_code = value.as<int>();
    if (key == "signal") record.signal = value.as<int>();
    if (key == "native" && value.type == msgpack::type::BIN)
      record.native = value.as<std::string>();
    if (key == "cause" && causes_left > 0) {
      record.cause =
          std::make_unique<ErrorRecord>(read_record(status, value, packed, causes_left - 1));
    }
    if (key == "fields" && value.type == msgpack::type::MAP) {
      record.fields = fields_to_json(value);
      record.packed_fields = packed;
    }
  }
  return record;
}

// Read as it will lie, one level down: a bad cause must not spoil the record around it.
bool can_be_cause(std::string_view data) {
  if (data.empty()) return false;
  try {
    const std::string around = ("\x81" + pack_value("cause")).append(data);
    read_record(TP_OK, *unpack_value(around), around);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

// `room` is what the rest of the chain may take. The texts come first, as they explain most.
void write_record(const ErrorRecord& record, size_t room, StringStream& out) {
  constexpr size_t kAround = 128;
  const auto fit = [&](const std::string& part) {
    const bool fits = part.size() <= room;
    if (fits) room -= part.size();
    return fits;
  };
  const auto cut = [&](const std::string& text) {
    std::string kept = text.size() <= room / 3 ? text : valid_utf8(text.substr(0, room / 3));
    room -= std::min(room, kept.size());
    return kept;
  };
  room -= std::min(room, kAround);
  msgpack::packer packer(out);
  packer.pack_map(8);
  packer.pack("message").pack(cut(record.message));
  packer.pack("type").pack(cut(record.type));
  packer.pack("stack").pack(cut(record.stack));
  packer.pack("exit_code").pack(record.exit_code);
  packer.pack("signal").pack(record.signal);
  packer.pack("native");
  if (!record.native.empty() && fit(record.native)) {
    packer.pack_bin(record.native.size());
    out.bytes += record.native;
  } else {
    packer.pack_nil();
  }
  packer.pack("fields");
  out.bytes += fit(record.packed_fields) ? std::string_view(record.packed_fields) : kNil;
  packer.pack("cause");
  if (record.cause && room >= 2 * kAround) return write_record(*record.cause, room, out);
  packer.pack_nil();
}

}  // namespace

std::string write_error_record(const ErrorRecord& record, int64_t limit) {
  StringStream out;
  write_record(record, limit, out);
  return std::move(out.bytes);
}

void add_field(ErrorRecord& record, std::string_view name, std::string_view value) {
  if (value.size() > TP_MAX_FIELD_SIZE) return;
  const std::string entry = pack_value(valid_utf8(name)).append(value);
  std::string json;
  try {
    // As deep as it can come to lie, under the longest chain and the pool's own record.
    const std::string nested = std::string(kMostCauses + 2, '\x91') + '\x81' + entry;
    unpack_value(nested);
    json = fields_to_json(*unpack_value('\x81' + entry));
  } catch (const std::exception&) {
    return;
  }
  std::string& map = record.packed_fields;
  if (map.size() == 1) map = std::string("\xdf\0\0\0\0", 5);
  if (map[0] != '\xdf') return;  // it was read, not built
  uint32_t count = 0;
  std::memcpy(&count, &map[1], sizeof count);
  count = boost::endian::native_to_big(boost::endian::big_to_native(count) + 1);
  std::memcpy(&map[1], &count, sizeof count);
  map += entry;
  if (json == "{}") return;
  record.fields.pop_back();
  if (record.fields.size() > 1) record.fields += ',';
  record.fields += json.substr(1);
}

ErrorRecord* add_cause(ErrorRecord& record) {
  if (record.depth >= kMostCauses) return nullptr;
  record.cause = std::make_unique<ErrorRecord>();
  record.cause->status = record.status;
  record.cause->depth = record.depth + 1;
  return record.cause.get();
}

Outcome failure(tp_status status, std::string_view message, const FailureDetails& details) {
  StringStream out;
  msgpack::packer packer(out);
  packer.pack_map(5);
  packer.pack("message").pack(valid_utf8(message));
  packer.pack("type").pack(std::string(details.type));
  packer.pack("exit_code").pack(details.exit_code);
  packer.pack("signal").pack(details.signal);
  packer.pack("cause");
  out.bytes += can_be_cause(details.cause) ? details.cause : kNil;
  return {status, TP_FORMAT_MSGPACK, std::move(out.bytes)};
}

Outcome failure(const Error& error) {
  return failure(error.status, error.what(), {.type = error.type});
}

void rethrow(const Outcome& failed) {
  const ErrorRecord record = read_error_record(failed.status, failed.data.bytes());
  throw Error(failed.status, record.message, record.type == kCallerRun ? kCallerRun : "");
}

ErrorRecord read_error_record(tp_status status, std::string_view data) {
  try {
    const std::string own(data);  // its writer may still be able to change it
    return read_record(status, *unpack_value(own), own);
  } catch (const std::exception&) {
    ErrorRecord record;
    record.status = status;
    record.message = "the worker's report of this error is malformed";
    return record;
  }
}

std::string summary(const ErrorRecord& record) {
  return record.type.empty() ? record.message : record.type + ": " + record.message;
}

}  // namespace polypool
