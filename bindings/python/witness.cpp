#include "native.hpp"
#include "objects.hpp"

namespace polypool::python {
namespace {

bool has_items(PyObject* container, PyObject* items) {
  const Py_ssize_t count = PyTuple_Size(items);
  if (PyObject_Size(container) != count) return false;
  const bool is_list = PyList_Check(container);
  const Owned now = is_list ? hold(container) : Owned(PySequence_List(container));
  if (!now || PyList_Size(now.get()) != count) return false;
  for (Py_ssize_t index = 0; index < count; ++index) {
    if (PyList_GetItem(now.get(), index) != PyTuple_GetItem(items, index)) return false;
  }
  return true;
}

bool has_entries(PyObject* dict, PyObject* keys, PyObject* items) {
  if (PyDict_Size(dict) != PyTuple_Size(keys)) return false;
  PyObject* key = nullptr;
  PyObject* item = nullptr;
  Py_ssize_t index = 0;
  for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &key, &item); ++index) {
    if (key != PyTuple_GetItem(keys, index) || item != PyTuple_GetItem(items, index)) return false;
  }
  return true;
}

bool still_holds(PyObject* record) {
  PyObject* object = PyTuple_GetItem(record, 1);
  PyObject* first = PyTuple_GetItem(record, 2);
  // A binding or attribute without a value was absent.
  PyObject* second = PyTuple_Size(record) > 3 ? PyTuple_GetItem(record, 3) : nullptr;
  switch (PyLong_AsLong(PyTuple_GetItem(record, 0))) {
    case RECORD_ITEMS: return has_items(object, first);
    case RECORD_ENTRIES: return has_entries(object, first, second);
    case RECORD_BINDING: return PyDict_GetItemWithError(object, first) == second;
    default: {
      const Owned value(PyObject_GetAttr(object, first));
      if (!value) PyErr_Clear();
      return value.get() == second;
    }
  }
}

}  // namespace

bool unchanged(PyObject* lists) {
  for (Py_ssize_t list = 0; list < PyList_Size(lists); ++list) {
    PyObject* records = PyList_GetItem(lists, list);
    for (Py_ssize_t index = 0; index < PyList_Size(records); ++index) {
      if (still_holds(PyList_GetItem(records, index))) continue;
      PyErr_Clear();
      return false;
    }
  }
  return true;
}

}  // namespace polypool::python
