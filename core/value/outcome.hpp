#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "payload/payload.hpp"

namespace polypool {

// How a task ended: its result, or an error record.
struct Outcome {
  tp_status status = TP_OK;
  uint8_t format = TP_FORMAT_MSGPACK;
  Payload data;
};

// An error record, decoded. On the wire it is a MessagePack map with these names as keys.
struct ErrorRecord {
  tp_status status = TP_OK;
  std::string message{};
  std::string type{};
  std::string stack{};
  std::string fields = "{}";  // those of packed_fields that JSON can hold
  std::string packed_fields = "\x80";
  std::string native{};
  int exit_code = -1;
  int signal = 0;
  std::unique_ptr<ErrorRecord> cause{};
  int depth = 0;                  // in its chain of causes
  mutable std::string encoded{};  // for the C ABI to lend
};

// An error record may be this large under any limit on values.
inline constexpr int64_t kErrorAllowance = 4 << 20;

struct FailureDetails {
  std::string_view type{};
  std::string_view cause{};  // an encoded record; dropped if it is malformed
  int exit_code = -1;
  int signal = 0;
};

inline constexpr std::string_view kNil = "\xc0";

inline Outcome success() { return {TP_OK, TP_FORMAT_MSGPACK, std::string(kNil)}; }
Outcome failure(tp_status status, std::string_view message, const FailureDetails& details = {});
Outcome failure(const Error& error);

// Throws the Error that failure() was given.
[[noreturn]] void rethrow(const Outcome& failed);

// Accepts any bytes: a malformed record reads as a message that says so.
ErrorRecord read_error_record(tp_status status, std::string_view data);

// Parts that would make it larger than `limit` are cut or left out.
std::string write_error_record(const ErrorRecord& record, int64_t limit);
// `value` is MessagePack. One that is too large, or malformed, is left out.
void add_field(ErrorRecord& record, std::string_view name, std::string_view value);
// Null once the chain is as long as it may be.
ErrorRecord* add_cause(ErrorRecord& record);

// "TypeError: x is not a function"
std::string summary(const ErrorRecord& record);

}  // namespace polypool
