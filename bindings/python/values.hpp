// Python values to and from MessagePack, on the stable ABI. What cannot cross raises a ValueError
// whose message starts with its path.
#pragma once

#include <Python.h>

#include <cstdint>
#include <string_view>

namespace polypool::python {

// `convert` is given each value of a type unknown here. It returns a replacement, or a tuple of an
// extension's code and the parts of its payload.
PyObject* pack(PyObject* value, PyObject* convert, int64_t limit);

// `revive` is given the code and the borrowed payload of each extension.
PyObject* unpack(PyObject* data, PyObject* revive);

// As bytes(data), but several times faster for megabytes.
PyObject* copy(PyObject* data);

// 0 if the value holds only built-in data, which plain pickle keeps; 1 if it holds more; 2 if it
// is too deep or has a cycle.
int survey(PyObject* value);

class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  bool borrow(PyObject* object) { return PyObject_GetBuffer(object, &view_, PyBUF_SIMPLE) == 0; }
  std::string_view bytes() const {
    return {static_cast<const char*>(view_.buf), static_cast<size_t>(view_.len)};
  }

 private:
  Py_buffer view_{};
};

}  // namespace polypool::python
