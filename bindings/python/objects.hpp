// Python's objects, buffers and lock as C++ scopes, on the stable ABI.
#pragma once

#include <Python.h>

#include <memory>
#include <string_view>

namespace polypool::python {

// Once the interpreter is going, Python ends a daemon thread that wants the GIL by unwinding it.
// Destructors then run without the GIL, and must leave its objects alone.
inline bool may_release() { return Py_IsInitialized(); }

struct Release {
  void operator()(PyObject* object) const {
    if (may_release()) Py_DECREF(object);
  }
};
using Owned = std::unique_ptr<PyObject, Release>;

inline Owned hold(PyObject* object) { return Owned(Py_XNewRef(object)); }

// Takes the exception that is being raised, with its traceback.
inline Owned take_exception() {
  PyObject* kind = nullptr;
  PyObject* error = nullptr;
  PyObject* trace = nullptr;
  PyErr_Fetch(&kind, &error, &trace);
  PyErr_NormalizeException(&kind, &error, &trace);
  if (trace) PyException_SetTraceback(error, trace);
  Py_XDECREF(kind);
  Py_XDECREF(trace);
  return Owned(error);
}

// It lasts only as long as `data`.
inline Owned borrowed_view(std::string_view data) {
  char* start = const_cast<char*>(data.empty() ? "" : data.data());
  return Owned(PyMemoryView_FromMemory(start, std::ssize(data), PyBUF_READ));
}

// The bytes of a contiguous buffer, or a string's UTF-8. They stay in place while this lives.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  ~Buffer() {
    if (may_release()) PyBuffer_Release(&view_);
  }

  bool borrow(PyObject* object) {
    if (!PyUnicode_Check(object)) return PyObject_GetBuffer(object, &view_, PyBUF_SIMPLE) == 0;
    Py_ssize_t size = 0;
    char* text = const_cast<char*>(PyUnicode_AsUTF8AndSize(object, &size));
    return text && PyBuffer_FillInfo(&view_, object, text, size, 1, PyBUF_SIMPLE) == 0;
  }

  std::string_view bytes() const {
    return {static_cast<const char*>(view_.buf), static_cast<size_t>(view_.len)};
  }

 private:
  Py_buffer view_{};
};

// Lets other threads run while this one waits, or works on many bytes.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  // For few bytes, getting the lock back would take longer than the work.
  explicit WithoutGil(size_t bytes) : state_(bytes < (1 << 20) ? nullptr : PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  // NOLINTNEXTLINE(bugprone-unsafe-to-allow-exceptions): a daemon thread may end here.
  ~WithoutGil() noexcept(false) {
    if (state_) PyEval_RestoreThread(state_);
  }

 private:
  PyThreadState* state_;
};

}  // namespace polypool::python
