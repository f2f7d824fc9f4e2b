// JSON, MessagePack and error records: a conversion refuses its input, or loses nothing.
#include <nlohmann/json.hpp>

#include "input.hpp"
#include "value/json.hpp"
#include "value/outcome.hpp"

using namespace polypool;
using fuzz::require;

namespace {

std::optional<std::string> converted(auto convert, std::string_view value) {
  try {
    return convert(value, "value");
  } catch (const Error& error) {
    require(error.status == TP_BAD_VALUE, "a refusal is TP_BAD_VALUE");
    return std::nullopt;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using nlohmann::json;
  const std::string_view bytes = fuzz::Input(data, size).rest();
  if (const auto packed = converted(json_to_msgpack, bytes)) {
    require(json::parse(msgpack_to_json(*packed, "value")) == json::parse(bytes),
            "JSON comes back equal");
  }
  if (const auto text = converted(msgpack_to_json, bytes)) {
    require(msgpack_to_json(json_to_msgpack(*text, "value"), "value") == *text,
            "the JSON of a value reads as that value");
  }
  const Outcome wrapped = failure(TP_WORKER_DIED, bytes, {.cause = bytes});
  const ErrorRecord outer = read_error_record(wrapped.status, wrapped.data.bytes());
  require(outer.message == valid_utf8(bytes), "no cause can hide the pool's own message");
  const ErrorRecord record = read_error_record(TP_SCRIPT_ERROR, bytes);
  require(json::parse(record.fields).is_object(), "an error's fields are a JSON object");
  for (const std::string& text : {record.message, record.type, record.stack})
    require(text == valid_utf8(text), "an error's text is UTF-8");
  return 0;
}
