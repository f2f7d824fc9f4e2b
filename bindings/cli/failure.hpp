#pragma once

#include <polypool.h>

#include <cerrno>
#include <cstring>
#include <iostream>
#include <string>

namespace polypool::cli {

inline constexpr int kTaskFailed = 1;
inline constexpr int kUsage = 2;

struct Failure {
  Failure(tp_status status, std::string message) : status(status), message(std::move(message)) {}

  // Frees the error.
  explicit Failure(tp_error* error)
      : status(tp_error_status(error)),
        type(tp_error_type(error)),
        message(tp_error_message(error)) {
    for (const tp_error* at = error; at && stack.empty(); at = tp_error_cause(at))
      stack = tp_error_stack(at);
    tp_error_free(error);
  }

  std::string summary() const {
    return std::string(tp_status_name(status)) + ": " + (type.empty() ? "" : type + ": ") + message;
  }

  tp_status status;
  std::string type;
  std::string message;
  std::string stack;
  std::string place;  // "line 3: "
};

// Prints it, and gives the exit status.
inline int report(const Failure& failure) {
  std::cerr << "polypool: " << failure.place << failure.summary() << '\n';
  if (!failure.stack.empty())
    std::cerr << failure.stack << (failure.stack.ends_with('\n') ? "" : "\n");
  return failure.status == TP_INVALID ? kUsage : kTaskFailed;
}

// With the reason that errno holds.
inline Failure system_failure(const std::string& what, tp_status status = TP_SYSTEM) {
  return {status, what + ": " + std::strerror(errno)};
}

// Calls a function whose last parameter is its error.
template <typename Function, typename... Arguments>
void call(Function function, Arguments... arguments) {
  tp_error* error = nullptr;
  function(arguments..., &error);
  if (error) throw Failure(error);
}

// Frees the text.
inline std::string take_text(char* text) {
  std::string copy = text;
  tp_text_free(text);
  return copy;
}

}  // namespace polypool::cli
