// Python's converters: bytes are refused, or give a value that comes back equal.
#include "native.hpp"
#include "objects.hpp"
#include "require.hpp"

using polypool::fuzz::require;
using namespace polypool::python;

namespace {

// So that the sanitizer sees each object.
bool start_python() {
  PyPreConfig early;
  PyPreConfig_InitIsolatedConfig(&early);
  early.allocator = PYMEM_ALLOCATOR_MALLOC;
  Py_PreInitialize(&early);
  PyConfig config;
  PyConfig_InitIsolatedConfig(&config);
  config.site_import = 0;
  return !PyStatus_Exception(Py_InitializeFromConfig(&config));
}

// By their text, as a NaN equals nothing, and 1 equals True.
bool look_alike(const Owned& first, const Owned& second) {
  const Owned first_text(PyObject_Repr(first.get()));
  const Owned second_text(PyObject_Repr(second.get()));
  return second && PyUnicode_Compare(first_text.get(), second_text.get()) == 0;
}

void check(PyObject* bytes, auto decode, auto encode) {
  const Owned value(decode(bytes));
  require(!value == !!PyErr_Occurred(), "a refusal, and nothing else, raises");
  PyErr_Clear();
  if (!value) return;
  const Owned encoded(encode(value.get()));
  require(encoded != nullptr, "what has arrived can be sent");
  if (encoded.get() == Py_None) return;  // it is not plain, and would be pickled
  require(look_alike(value, Owned(decode(encoded.get()))), "a value comes back equal");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const bool has_started = start_python();
  require(has_started, "Python starts");
  const Owned bytes(borrowed_view({reinterpret_cast<const char*>(data), size}));
  check(
      bytes.get(), [](PyObject* encoded) { return unpack(encoded, nullptr); },
      [](PyObject* value) { return pack(value, nullptr, 1 << 20, nullptr, false); });
  check(
      bytes.get(), [](PyObject* encoded) { return decode_plain(encoded, nullptr); },
      [](PyObject* value) { return encode_plain(value, Py_None); });
  return 0;
}
