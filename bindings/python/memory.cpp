#include "simple.hpp"

namespace polypool::python {
namespace {

// Exports bytes that belong to `owner` or to `view`.
struct Memory {
  PyObject head;
  void* start;
  uint64_t size;
  PyObject* owner;
  tp_view* view;
};

int export_memory(PyObject* self, Py_buffer* buffer, int flags) {
  const auto* memory = reinterpret_cast<Memory*>(self);
  return PyBuffer_FillInfo(buffer, self, memory->start, memory->size, 0, flags);
}

void free_memory(PyObject* self) {
  const auto* memory = reinterpret_cast<Memory*>(self);
  const Owned type(reinterpret_cast<PyObject*>(Py_TYPE(self)));
  Py_XDECREF(memory->owner);
  tp_view_free(memory->view);
  PyObject_Free(self);
}

PyTypeObject* memory_type() {
  static std::array<PyType_Slot, 3> slots{{
      {Py_bf_getbuffer, reinterpret_cast<void*>(export_memory)},
      {Py_tp_dealloc, reinterpret_cast<void*>(free_memory)},
  }};
  static PyType_Spec spec{"polypool._native.Memory", sizeof(Memory), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots.data()};
  static PyObject* type = nullptr;
  if (!type) type = PyType_FromSpec(&spec);
  return reinterpret_cast<PyTypeObject*>(type);
}

PyObject* view_of(void* start, uint64_t size, PyObject* owner, tp_view* view) {
  PyTypeObject* type = memory_type();
  const Owned object(type ? PyType_GenericAlloc(type, 0) : nullptr);
  if (!object) {
    tp_view_free(view);
    return nullptr;
  }
  auto* memory = reinterpret_cast<Memory*>(object.get());
  memory->start = start;
  memory->size = size;
  memory->owner = Py_XNewRef(owner);
  memory->view = view;
  return PyMemoryView_FromObject(object.get());
}

void fill(char* target, std::string_view data) {
  const WithoutGil released(data.size());
  tp_copy(target, data.data(), data.size());
}

}  // namespace

Owned copy_bytes(std::string_view data) {
  Owned bytes(PyBytes_FromStringAndSize(nullptr, std::ssize(data)));
  if (bytes) fill(PyBytes_AsString(bytes.get()), data);
  return bytes;
}

PyObject* copy(PyObject* data, bool writable) {
  Buffer buffer;
  if (!buffer.borrow(data)) return nullptr;
  if (!writable) return copy_bytes(buffer.bytes()).release();
  PyObject* array = PyByteArray_FromStringAndSize(nullptr, std::ssize(buffer.bytes()));
  if (array) fill(PyByteArray_AsString(array), buffer.bytes());
  return array;
}

tp_error* append(tp_draft* draft, const void* data, uint64_t size) {
  const WithoutGil released(size);
  tp_error* error = nullptr;
  tp_draft_append(draft, data, size, &error);
  return error;
}

PyObject* same_bytes(PyObject* first, PyObject* second) {
  Buffer one;
  Buffer other;
  if (!one.borrow(first) || !other.borrow(second)) return nullptr;
  bool same = false;
  {
    const WithoutGil released(one.bytes().size());
    same = one.bytes() == other.bytes();
  }
  return PyBool_FromLong(same);
}

uint64_t address(const void* data, uint64_t /*size*/) { return reinterpret_cast<uintptr_t>(data); }

PyObject* adopt_view(tp_view* view) {
  void* start = nullptr;
  uint64_t size = 0;
  tp_view_memory(view, &start, &size);
  return view_of(start, size, nullptr, view);
}

PyObject* writable_alias(PyObject* data) {
  const Owned owner = PyUnicode_Check(data) ? hold(data) : Owned(PyMemoryView_FromObject(data));
  Buffer buffer;
  if (!owner || !buffer.borrow(owner.get())) return nullptr;
  const std::string_view bytes = buffer.bytes();
  return view_of(const_cast<char*>(bytes.data()), bytes.size(), owner.get(), nullptr);
}

}  // namespace polypool::python
