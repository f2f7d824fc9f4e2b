// Between JavaScript's values and C's.
#pragma once

#include <node_api.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace polypool::node {

// Any call may also fail because its thread is being terminated.
inline void check(napi_status status) {
  if (status != napi_ok)
    throw std::runtime_error("Node-API failed with status " + std::to_string(status));
}

// A C function's argument, which lasts for the call.
template <typename Number>
class Argument {
 public:
  Argument(napi_env env, napi_value given) {
    if constexpr (std::is_floating_point_v<Number>) {
      check(napi_get_value_double(env, given, &number_));
    } else {
      check(napi_get_value_int64(env, given, &number_));
    }
  }

  Number get() const { return static_cast<Number>(number_); }

 private:
  std::conditional_t<std::is_floating_point_v<Number>, double, int64_t> number_ = 0;
};

// A pointer is an address, a typed array, text, or null.
template <typename Target>
class Argument<Target*> {
 public:
  Argument(napi_env env, napi_value given) {
    napi_valuetype type{};
    check(napi_typeof(env, given, &type));
    if (type == napi_number) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      address_ = reinterpret_cast<void*>(Argument<uintptr_t>(env, given).get());
    } else if (type == napi_string) {
      copy_text(env, given);
    } else if (type != napi_null && type != napi_undefined) {
      check(napi_get_typedarray_info(env, given, nullptr, nullptr, &address_, nullptr, nullptr));
    }
  }

  Target* get() const { return reinterpret_cast<Target*>(address_); }

 private:
  void copy_text(napi_env env, napi_value given) {
    size_t size = 0;
    check(napi_get_value_string_utf8(env, given, nullptr, 0, &size));
    text_.resize(size);
    check(napi_get_value_string_utf8(env, given, text_.data(), size + 1, nullptr));
    address_ = text_.data();
  }

  void* address_ = nullptr;
  std::string text_;
};

// For the addon's own functions, as their last parameter.
template <>
class Argument<napi_env> {
 public:
  Argument(napi_env env, napi_value /*given*/) : env_(env) {}

  napi_env get() const { return env_; }

 private:
  napi_env env_;
};

template <typename Result>
napi_value to_javascript(napi_env env, Result result) {
  napi_value value = nullptr;
  if constexpr (std::is_same_v<Result, napi_value>) {
    value = result;
  } else if constexpr (std::is_same_v<Result, const char*>) {
    check(result ? napi_create_string_utf8(env, result, NAPI_AUTO_LENGTH, &value)
                 : napi_get_null(env, &value));
  } else if constexpr (std::is_pointer_v<Result>) {
    value = to_javascript(env, reinterpret_cast<uintptr_t>(result));
  } else {
    check(napi_create_double(env, static_cast<double>(result), &value));
  }
  return value;
}

}  // namespace polypool::node
