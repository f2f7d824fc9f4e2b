#pragma once

#include <polypool_worker.h>

#include <memory>
#include <string>

namespace polypool::native {

struct Failure {
  tp_status status;
  std::string message;
};

// Calls a function whose last parameter is its error.
template <typename Function, typename... Arguments>
void checked(Function function, Arguments... arguments) {
  tp_error* error = nullptr;
  function(arguments..., &error);
  if (!error) return;
  const std::unique_ptr<tp_error, void (*)(tp_error*)> owner(error, tp_error_free);
  throw Failure{tp_error_status(error), tp_error_message(error)};
}

inline std::string json_of(std::string_view value, const char* name) {
  char* text = nullptr;
  checked(tp_value_json, value.data(), value.size(), name, &text);
  const std::unique_ptr<char, void (*)(char*)> owner(text, tp_text_free);
  return text;
}

}  // namespace polypool::native
