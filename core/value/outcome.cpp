#include "value/outcome.hpp"

#include "value/json.hpp"
#include "value/msgpack.hpp"

namespace polypool {
namespace {

ErrorRecord read_record(tp_status status, const msgpack::object& map) {
  ErrorRecord record;
  record.status = status;
  if (map.type != msgpack::type::MAP) throw msgpack::type_error();
  for (const auto& [key_object, value] : entries(map)) {
    if (value.is_nil()) continue;
    const auto key = key_object.as<std::string_view>();
    if (key == "message") record.message = valid_utf8(value.as<std::string_view>());
    if (key == "type") record.type = valid_utf8(value.as<std::string_view>());
    if (key == "stack") record.stack = valid_utf8(value.as<std::string_view>());
    if (key == "exit_code") record.exit_code = value.as<int>();
    if (key == "signal") record.signal = value.as<int>();
    if (key == "cause") record.cause = std::make_unique<ErrorRecord>(read_record(status, value));
    if (key == "fields" && value.type == msgpack::type::MAP) record.fields = fields_to_json(value);
  }
  return record;
}

// Read as it will lie, one level down: a bad cause must not spoil the record around it.
bool can_be_cause(std::string_view data) {
  if (data.empty()) return false;
  try {
    return read_record(TP_OK, *unpack_value(("\x81" + pack_value("cause")).append(data))), true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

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
  const ErrorRecord record = read_error_record(failed.status, failed.data);
  throw Error(failed.status, record.message, record.type == kCallerRun ? kCallerRun : "");
}

ErrorRecord read_error_record(tp_status status, std::string_view data) {
  try {
    return read_record(status, *unpack_value(data));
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
