#include <list>

#include "codec.hpp"
#include "simple.hpp"

namespace polypool::python {
namespace {

using codec::Unfit;
namespace type = msgpack::type;

// Python has an exception that must pass, such as KeyboardInterrupt.
struct Raised {};

[[noreturn]] void throw_current() {
  if (!PyErr_ExceptionMatches(PyExc_Exception)) throw Raised();
  const Owned text(PyObject_Str(take_exception().get()));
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

// Without `convert`, it takes only simple values.
class Packer {
 public:
  Packer(PyObject* convert, int64_t limit, bool convert_bytes)
      : convert_(convert), convert_bytes_(convert_bytes), out_(limit) {}

  const codec::Writer& out() const { return out_; }

  void pack(PyObject* value) {
    if (value == Py_None) {
      out_.pack_nil();
    } else if (PyBool_Check(value)) {
      out_.pack(value == Py_True);
    } else if (PyLong_Check(value)) {
      pack_integer(value);
    } else if (PyUnicode_Check(value)) {
      out_.pack_str(text_of(value).size());
      write(value);
    } else if (PyFloat_Check(value)) {
      out_.pack_real(PyFloat_AsDouble(value));
    } else if (PyDict_Check(value) || PyList_Check(value) || PyTuple_Check(value)) {
      pack_container(value);
    } else if (!convert_bytes_ && (PyBytes_Check(value) || PyByteArray_Check(value))) {
      pack_bytes(value);
    } else {
      pack_converted(value);
    }
  }

 private:
  static size_t size_of(PyObject* data) {
    Buffer buffer;
    if (!buffer.borrow(data)) throw_current();
    return buffer.bytes().size();
  }

  void write(PyObject* data) {
    Buffer buffer;
    if (!buffer.borrow(data)) throw_current();
    if (out_.write_or_borrow(buffer.bytes())) borrowed_.emplace_back().borrow(data);
  }

  void pack_bytes(PyObject* value) {
    out_.pack_bin(size_of(value));
    write(value);
  }

  void pack_integer(PyObject* value) {
    int overflow = 0;
    const int64_t small = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow == 0) {
      out_.pack_int64(small);
      return;
    }
    const uint64_t large = PyLong_AsUnsignedLongLong(value);
    if (PyErr_Occurred()) {
      PyErr_Clear();
      throw Unfit{"the integer does not fit in 64 bits"};
    }
    out_.pack_uint64(large);
  }

  void pack_container(PyObject* value) {
    const bool is_exact =
        PyDict_CheckExact(value) || PyList_CheckExact(value) || PyTuple_CheckExact(value);
    if (!convert_ && !is_exact) throw Unfit{"it is not simple"};
    const auto pack_parts = PyDict_Check(value) ? &Packer::pack_map : &Packer::pack_array;
    if (out_.pack_container(value, [&] { (this->*pack_parts)(value); }))
      noted_.push_back(hold(value));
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
    PyObject* key = nullptr;
    PyObject* item = nullptr;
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

  void pack_converted(PyObject* value) {
    if (!convert_) throw Unfit{"it is not simple"};
    const Owned converted = made(PyObject_CallFunctionObjArgs(convert_, value, nullptr));
    if (converted.get() == Py_None) {
      pack_bytes(value);
    } else if (PyTuple_Check(converted.get())) {
      pack_extension(converted.get());
    } else {
      pack(converted.get());
    }
  }

  void pack_extension(PyObject* parts) {
    const auto code = static_cast<int8_t>(PyLong_AsLong(PyTuple_GetItem(parts, 0)));
    PyObject* head = PyTuple_GetItem(parts, 1);
    PyObject* body = PyTuple_GetItem(parts, 2);
    out_.pack_ext(size_of(head) + size_of(body), code);
    write(head);
    write(body);
  }

  PyObject* convert_;
  bool convert_bytes_;
  codec::Writer out_;
  std::vector<Owned> noted_;
  std::list<Buffer> borrowed_;
};

void append_pieces(const codec::Writer& out, tp_draft* draft) {
  out.for_each_piece([&](std::string_view piece) {
    const std::unique_ptr<tp_error, decltype(&tp_error_free)> error(
        append(draft, piece.data(), piece.size()), tp_error_free);
    if (error) throw Unfit{tp_error_message(error.get())};
  });
}

Owned joined_pieces(const codec::Writer& out) {
  Owned bytes = made(PyBytes_FromStringAndSize(nullptr, out.size()));
  char* end = PyBytes_AsString(bytes.get());
  out.for_each_piece([&](std::string_view piece) { end += piece.copy(end, piece.size()); });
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
    case type::NIL: return hold(Py_None);
    case type::BOOLEAN: return made(PyBool_FromLong(value.via.boolean));
    case type::POSITIVE_INTEGER: return made(PyLong_FromUnsignedLongLong(value.via.u64));
    case type::NEGATIVE_INTEGER: return made(PyLong_FromLongLong(value.via.i64));
    case type::FLOAT32:
    case type::FLOAT64: return made(PyFloat_FromDouble(value.via.f64));
    case type::STR: return made(PyUnicode_FromStringAndSize(value.via.str.ptr, value.via.str.size));
    case type::BIN: return made(copy_bytes({value.via.bin.ptr, value.via.bin.size}).release());
    case type::ARRAY: return build_list(value, revive);
    case type::MAP: return build_dict(value, revive);
    case type::EXT: break;
  }
  if (!revive) throw Unfit{"it is not simple"};
  const auto& extension = value.via.ext;
  const Owned payload = made(borrowed_view({extension.data(), extension.size}).release());
  return made(PyObject_CallFunction(revive, "iO", extension.type(), payload.get()));
}

}  // namespace

PyObject* pack(PyObject* value, PyObject* convert, int64_t limit, tp_draft* draft,
               bool convert_bytes) {
  return guarded([&] {
    Packer packer(convert, limit, convert_bytes);
    packer.pack(value);
    if (!draft || packer.out().size() <= SmallBytes::kRoom) return joined_pieces(packer.out());
    append_pieces(packer.out(), draft);
    return hold(Py_None);
  });
}

PyObject* unpack(PyObject* data, PyObject* revive) {
  Buffer buffer;
  if (!buffer.borrow(data)) return nullptr;
  return guarded([&] { return build(codec::Parsed(buffer.bytes()).root, revive); });
}

bool write_portable(PyObject* value, SmallBytes& out) {
  const Owned is_written(guarded([&] {
    Packer packer(nullptr, SmallBytes::kRoom, false);
    packer.pack(value);
    return hold(out.add(packer.out().bytes()) ? Py_True : nullptr);
  }));
  if (!is_written) PyErr_Clear();
  return is_written != nullptr;
}

Owned read_portable(std::string_view data) {
  if (data.size() > SmallBytes::kRoom) return nullptr;
  Owned value(guarded([&] { return build(codec::Parsed(data).root, nullptr); }));
  if (!value) PyErr_Clear();
  return value;
}

}  // namespace polypool::python
