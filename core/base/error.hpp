#pragma once

#include <polypool.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace polypool {

// The types of error that bindings act on.
inline constexpr const char* kCallerRun = "caller_run";
inline constexpr const char* kForked = "forked";

// Thrown inside the library, and caught at the C ABI.
struct Error : std::runtime_error {
  Error(tp_status status, const std::string& message, const char* type = "")
      : std::runtime_error(message), status(status), type(type) {}

  tp_status status;
  const char* type;
};

inline Error system_error(const std::string& what, int code = errno, tp_status status = TP_SYSTEM) {
  return {status, what + ": " + std::generic_category().message(code)};
}

// The exception being handled, as an Error.
inline Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {TP_SYSTEM, "out of memory"};
  } catch (const std::exception& error) {
    return {TP_SYSTEM, error.what()};
  }
}

}  // namespace polypool
