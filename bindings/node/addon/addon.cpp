// Calls the C ABI through Node-API. It loads much sooner than an FFI, and a thread may be
// terminated inside it. ffi/layers.js says what each of its functions is for.
#include <polypool.h>
#include <polypool_worker.h>

#include <array>
#include <string_view>
#include <utility>

#include "conversions.hpp"
#include "os/front/libraries.hpp"

namespace polypool::node {
namespace {

template <typename Result, typename... Parameters, size_t... Index>
napi_value apply([[maybe_unused]] napi_env env, Result (*function)(Parameters...),
                 [[maybe_unused]] const napi_value* given, std::index_sequence<Index...>) {
  if constexpr (std::is_void_v<Result>) {
    function(Argument<Parameters>(env, given[Index]).get()...);
    return nullptr;
  } else {
    return to_javascript(env, function(Argument<Parameters>(env, given[Index]).get()...));
  }
}

// Calls a C function with JavaScript's arguments. Its type says how to convert each.
template <typename Result, typename... Parameters>
napi_value call(napi_env env, napi_callback_info info) {
  std::array<napi_value, sizeof...(Parameters)> given{};
  size_t count = given.size();
  void* address = nullptr;
  try {
    check(napi_get_cb_info(env, info, &count, given.data(), nullptr, &address));
    return apply(env, reinterpret_cast<Result (*)(Parameters...)>(address), given.data(),
                 std::index_sequence_for<Parameters...>());
  } catch (const std::exception& error) {
    napi_throw_error(env, nullptr, error.what());
    return nullptr;
  }
}

template <typename Result, typename... Parameters>
constexpr napi_callback caller_of(Result (* /*function*/)(Parameters...)) {
  return call<Result, Parameters...>;
}

struct Signature {
  std::string_view name;
  napi_callback caller;
};

// The library is not linked, as the process may have another copy of it already.
#define FUNCTION(name) Signature{#name, caller_of(std::add_pointer_t<decltype(name)>())},
constexpr std::array kSignatures{
#include "functions.inc"
};

void* find(const char* library, const char* name) {
  void* address = os::front::Library(library).find_function(name);
  if (!address) throw std::runtime_error(std::string(library) + " has no function " + name);
  return address;
}

napi_value bind(const char* library, const char* name, napi_env env) {
  napi_value function = nullptr;
  for (const auto& [known, caller] : kSignatures) {
    if (known != name) continue;
    check(napi_create_function(env, name, known.size(), caller, find(library, name), &function));
  }
  return function;
}

void add_hook(const char* library, const char* name, void* handle, napi_env env) {
  const auto hook = reinterpret_cast<napi_cleanup_hook>(find(library, name));
  check(napi_add_env_cleanup_hook(env, hook, handle));
}

void remove_hook(const char* library, const char* name, void* handle, napi_env env) {
  const auto hook = reinterpret_cast<napi_cleanup_hook>(find(library, name));
  check(napi_remove_env_cleanup_hook(env, hook, handle));
}

napi_value view(void* address, size_t size, napi_env env) {
  napi_value buffer = nullptr;
  check(napi_create_external_buffer(env, size, address, nullptr, nullptr, &buffer));
  return buffer;
}

const char* read_text(const char* const* pointer) { return *pointer; }

template <typename Function>
napi_property_descriptor method(const char* name, Function* function) {
  napi_property_descriptor descriptor{};
  descriptor.utf8name = name;
  descriptor.method = caller_of(function);
  descriptor.data = reinterpret_cast<void*>(function);
  return descriptor;
}

void define_methods(napi_env env, napi_value exports) {
  const std::array methods{method("bind", bind), method("addHook", add_hook),
                           method("removeHook", remove_hook), method("view", view),
                           method("readText", read_text)};
  napi_define_properties(env, exports, methods.size(), methods.data());
}

}  // namespace
}  // namespace polypool::node

NAPI_MODULE_INIT() {
  polypool::node::define_methods(env, exports);
  return exports;
}
