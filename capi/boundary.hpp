// What every function of the C ABI does on its way in and out: validate, convert, catch.
#pragma once

#include <polypool.h>

#include <string>
#include <string_view>
#include <type_traits>

#include "value/outcome.hpp"

namespace polypool::capi {

// A tp_error is an ErrorRecord by another name, so that a cause is one too.
inline const tp_error* as_error(const ErrorRecord* record) {
  return reinterpret_cast<const tp_error*>(record);
}

inline const ErrorRecord* record_of(const tp_error* error) {
  return reinterpret_cast<const ErrorRecord*>(error);
}

// Reports the exception being handled.
tp_status report_exception(tp_error** error) noexcept;
// Reports how a task or a wait ended.
tp_status report(const Outcome& outcome, tp_error** error);

// `body` returns a status, or nothing for TP_OK.
template <typename Body>
tp_status guarded(tp_error** error, const Body& body) noexcept {
  if (error) *error = nullptr;
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return TP_OK;
    } else {
      return body();
    }
  } catch (const std::exception&) {
    return report_exception(error);
  }
}

// For a function with no way to report an error.
template <typename Result, typename Body>
Result or_else(Result fallback, const Body& body) noexcept {
  try {
    return body();
  } catch (const std::exception&) {
    return fallback;
  }
}

template <typename T>
T& require(T* pointer, const char* name) {
  if (!pointer) throw Error(TP_INVALID, std::string(name) + " is NULL");
  return *pointer;
}

// An output that holds nothing unless the call succeeds.
template <typename T>
T*& output(T** pointer, const char* name) {
  return require(pointer, name) = nullptr;
}

template <typename T, typename Value>
void store(T* output, Value value) {
  if (output) *output = static_cast<T>(value);
}

inline std::string text_or_empty(const char* text) { return text ? text : ""; }

inline std::string_view bytes(const void* data, uint64_t size) {
  if (size > 0) require(static_cast<const char*>(data), "data");
  return {static_cast<const char*>(data), size};
}

// Lends bytes through a pair of outputs.
inline void store_bytes(const void** data, uint64_t* size, std::string_view lent) {
  store(data, lent.data());  // NOLINT(bugprone-suspicious-stringview-data-usage)
  store(size, lent.size());
}

// For tp_text_free.
char* copy_text(const std::string& text);

}  // namespace polypool::capi
