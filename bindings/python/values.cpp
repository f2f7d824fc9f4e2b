#include "values.hpp"

#include <sys/mman.h>

#include <memory>

#include "codec.hpp"

namespace polypool::python {
namespace {

using codec::Unfit;
namespace type = msgpack::type;

using Owned = std::unique_ptr<PyObject, decltype([](PyObject* object) { Py_DecRef(object); })>;

// Python has an exception that must pass, such as KeyboardInterrupt.
struct Raised {};

[[noreturn]] void throw_current() {
  if (!PyErr_ExceptionMatches(PyExc_Exception)) throw Raised();
  PyObject *kind = nullptr, *error = nullptr, *trace = nullptr;
  PyErr_Fetch(&kind, &error, &trace);
  PyErr_NormalizeException(&kind, &error, &trace);
  const std::array<Owned, 3> owned{Owned(kind), Owned(error), Owned(trace)};
  const Owned text(PyObject_Str(error));
  const char* why = text ? PyUnicode_AsUTF8AndSize(text.get(), nullptr) : nullptr;
  PyErr_Clear();
  throw Unfit{why && *why ? why : "it cannot be converted"};
}

Owned made(PyObject* object) {
  if (!object) throw_current();
  return Owned(object);
}

template <typename Body>
PyObject* guarded(const Body& body) {
  try {
    return body().release();
  } catch (const Unfit& unfit) {
    PyErr_Format(PyExc_ValueError, "%s", unfit.message().c_str());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const Raised&) {
    return nullptr;
  }
  return nullptr;
}

std::string_view text_of(PyObject* value) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(value, &size);
  if (!text) throw_current();
  return {text, static_cast<size_t>(size)};
}

class Packer {
 public:
  Packer(PyObject* convert, int64_t limit) : convert_(convert), out_(limit) {}

  const std::string& bytes() const { return out_.bytes(); }

  void pack(PyObject* value) {
    if (value == Py_None) {
      out_.pack_nil();
    } else if (PyBool_Check(value)) {
      out_.pack(value == Py_True);
    } else if (PyLong_Check(value)) {
      pack_integer(value);
    } else if (PyUnicode_Check(value)) {
      out_.pack_text(text_of(value));
    } else if (PyFloat_Check(value)) {
      out_.pack_real(PyFloat_AsDouble(value));
    } else if (PyDict_Check(value) || PyList_Check(value) || PyTuple_Check(value)) {
      const auto pack_parts = [&] { PyDict_Check(value) ? pack_map(value) : pack_array(value); };
      if (out_.pack_container(value, pack_parts)) noted_.emplace_back(Py_NewRef(value));
    } else if (Buffer buffer;
               (PyBytes_Check(value) || PyByteArray_Check(value)) && buffer.borrow(value)) {
      out_.pack_bytes(buffer.bytes());
    } else {
      const Owned converted = made(PyObject_CallFunctionObjArgs(convert_, value, nullptr));
      PyTuple_Check(converted.get()) ? pack_extension(converted.get()) : pack(converted.get());
    }
  }

 private:
  void pack_integer(PyObject* value) {
    int overflow = 0;
    const int64_t small = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow == 0) return void(out_.pack_int64(small));
    const uint64_t large = PyLong_AsUnsignedLongLong(value);
    if (PyErr_Occurred()) {
      PyErr_Clear();
      throw Unfit{"the integer does not fit in 64 bits"};
    }
    out_.pack_uint64(large);
  }

  // Containers are copied first: `convert` runs Python code, which lets other threads change them.
  void pack_array(PyObject* value) {
    const Owned items = made(PySequence_Tuple(value));
    const Py_ssize_t size = PyTuple_Size(items.get());
    out_.pack_array(size);
    for (Py_ssize_t index = 0; index < size; ++index) {
      try {
        pack(PyTuple_GetItem(items.get(), index));
      } catch (Unfit& unfit) {
        unfit.within_index(index);
        throw;
      }
    }
  }

  void pack_map(PyObject* value) {
    const Owned copy = made(PyDict_Copy(value));
    out_.pack_map(PyDict_Size(copy.get()));
    PyObject *key = nullptr, *item = nullptr;
    for (Py_ssize_t position = 0; PyDict_Next(copy.get(), &position, &key, &item);) {
      pack(key);
      try {
        pack(item);
      } catch (Unfit& unfit) {
        if (PyUnicode_Check(key)) {
          unfit.within_key(text_of(key));
        } else {
          unfit.path.insert(0, '[' + std::string(text_of(made(PyObject_Repr(key)).get())) + ']');
        }
        throw;
      }
    }
  }

  void pack_extension(PyObject* parts) {
    Buffer head;
    Buffer body;
    if (!head.borrow(PyTuple_GetItem(parts, 1)) || !body.borrow(PyTuple_GetItem(parts, 2)))
      throw_current();
    out_.pack_ext(head.bytes().size() + body.bytes().size(),
                  static_cast<int8_t>(PyLong_AsLong(PyTuple_GetItem(parts, 0))));
    for (const std::string_view part : {head.bytes(), body.bytes()})
      out_.write(part.data(), part.size());
  }

  PyObject* convert_;
  codec::Writer out_;
  std::vector<Owned> noted_;
};

// Huge pages spare most of the page faults, as they do for numpy's arrays.
Owned build_bytes(std::string_view data) {
  constexpr size_t kHugePage = 2 << 20;
  Owned bytes = made(PyBytes_FromStringAndSize(nullptr, std::ssize(data)));
  void* start = PyBytes_AsString(bytes.get());
  if (size_t size = data.size(); size >= 2 * kHugePage && std::align(kHugePage, 1, start, size)) {
    madvise(start, size / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
  data.copy(PyBytes_AsString(bytes.get()), data.size());
  return bytes;
}

Owned build(const msgpack::object& value, PyObject* revive);

Owned build_list(const msgpack::object& array, PyObject* revive) {
  Owned list = made(PyList_New(array.via.array.size));
  Py_ssize_t index = 0;
  try {
    for (const auto& item : codec::items(array)) {
      PyList_SetItem(list.get(), index, build(item, revive).release());
      ++index;
    }
  } catch (Unfit& unfit) {
    unfit.within_index(index);
    throw;
  }
  return list;
}

Owned build_dict(const msgpack::object& map, PyObject* revive) {
  Owned dict = made(PyDict_New());
  for (const auto& [key, item] : codec::entries(map)) {
    try {
      Owned built = build(key, revive);
      if (PyList_Check(built.get())) built = made(PyList_AsTuple(built.get()));
      if (PyDict_SetItem(dict.get(), built.get(), build(item, revive).get()) != 0) throw_current();
    } catch (Unfit& unfit) {
      codec::within_key(unfit, key);
      throw;
    }
  }
  if (PyDict_Size(dict.get()) != map.via.map.size)
    throw Unfit{"two of its keys are equal in Python"};
  return dict;
}

Owned build(const msgpack::object& value, PyObject* revive) {
  switch (value.type) {
    case type::NIL: return Owned(Py_NewRef(Py_None));
    case type::BOOLEAN: return made(PyBool_FromLong(value.via.boolean));
    case type::POSITIVE_INTEGER: return made(PyLong_FromUnsignedLongLong(value.via.u64));
    case type::NEGATIVE_INTEGER: return made(PyLong_FromLongLong(value.via.i64));
    case type::FLOAT32:
    case type::FLOAT64: return made(PyFloat_FromDouble(value.via.f64));
    case type::STR: return made(PyUnicode_FromStringAndSize(value.via.str.ptr, value.via.str.size));
    case type::BIN: return build_bytes({value.via.bin.ptr, value.via.bin.size});
    case type::ARRAY: return build_list(value, revive);
    case type::MAP: return build_dict(value, revive);
    case type::EXT: break;
  }
  const auto& extension = value.via.ext;
  const Owned payload = made(
      PyMemoryView_FromMemory(const_cast<char*>(extension.data()), extension.size, PyBUF_READ));
  return made(PyObject_CallFunction(revive, "iO", extension.type(), payload.get()));
}

// Shared parts could make a full walk endless, so a large value just counts as holding more.
int survey(PyObject* value, int depth, int& budget) {
  if (value == Py_None || PyLong_CheckExact(value) || PyUnicode_CheckExact(value) ||
      PyFloat_CheckExact(value) || PyBool_Check(value) || PyBytes_CheckExact(value)) {
    return 0;
  }
  const bool is_list = PyList_CheckExact(value);
  if (--budget < 0 || !(is_list || PyTuple_CheckExact(value) || PyDict_CheckExact(value))) return 1;
  if (depth > TP_MAX_DEPTH) return 2;
  int worst = 0;
  const auto visit = [&](PyObject* part) {
    worst = std::max(worst, survey(part, depth + 1, budget));
  };
  if (PyDict_CheckExact(value)) {
    PyObject *key = nullptr, *item = nullptr;
    for (Py_ssize_t at = 0; worst < 2 && PyDict_Next(value, &at, &key, &item);)
      visit(key), visit(item);
  } else {
    for (Py_ssize_t at = 0; worst < 2 && at < Py_SIZE(value); ++at)
      visit(is_list ? PyList_GetItem(value, at) : PyTuple_GetItem(value, at));
  }
  return worst;
}

}  // namespace

PyObject* pack(PyObject* value, PyObject* convert, int64_t limit) {
  return guarded([&] {
    Packer packer(convert, limit);
    packer.pack(value);
    return made(PyBytes_FromStringAndSize(packer.bytes().data(), std::ssize(packer.bytes())));
  });
}

PyObject* unpack(PyObject* data, PyObject* revive) {
  Buffer buffer;
  if (!buffer.borrow(data)) return nullptr;
  return guarded([&] { return build(codec::Parsed(buffer.bytes()).root, revive); });
}

PyObject* copy(PyObject* data) {
  Buffer buffer;
  if (!buffer.borrow(data)) return nullptr;
  return guarded([&] { return build_bytes(buffer.bytes()); });
}

int survey(PyObject* value) {
  int budget = 100'000;
  return survey(value, 1, budget);
}

}  // namespace polypool::python
