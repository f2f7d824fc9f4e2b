#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace polypool {

// How a task ended: its result, or an error record.
struct Outcome {
  tp_status status = TP_OK;
  uint8_t format = TP_FORMAT_MSGPACK;
  std::string data;
};

// An error record, decoded. On the wire it is a MessagePack map with these names as keys.
struct ErrorRecord {
  tp_status status = TP_OK;
  std::string message{};
  std::string type{};
  std::string stack{};
  std::string fields = "{}";
  int exit_code = -1;
  int signal = 0;
  std::unique_ptr<ErrorRecord> cause{};
};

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

// "TypeError: x is not a function"
std::string summary(const ErrorRecord& record);

}  // namespace polypool
