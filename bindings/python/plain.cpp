#include <algorithm>
#include <span>
#include <unordered_set>

#include "simple.hpp"

namespace polypool::python {
namespace {

enum class Tag : uint8_t { None, False, True, Int, Float, Text, Bytes, Tuple, List, Dict, Share };

constexpr int kMostLevels = 16;

class PlainWriter {
 public:
  PlainWriter(SmallBytes& out, PyObject* refer) : out_(out), refer_(refer) {}

  bool write(PyObject* value, int level = 0) {
    if (PyLong_CheckExact(value)) return write_integer(value);
    if (PyUnicode_CheckExact(value)) return write_text(value);
    if (PyFloat_CheckExact(value)) return tagged(Tag::Float, PyFloat_AsDouble(value));
    if (value == Py_None) return out_.add_number(Tag::None);
    if (PyBool_Check(value)) return out_.add_number(value == Py_True ? Tag::True : Tag::False);
    if (PyBytes_CheckExact(value))
      return write_string(Tag::Bytes, PyBytes_AsString(value), PyBytes_Size(value));
    if (level == kMostLevels) return false;
    if (PyTuple_CheckExact(value)) return write_items(Tag::Tuple, value, PyTuple_GetItem, level);
    if (PyList_CheckExact(value))
      return is_new(value) && write_items(Tag::List, value, PyList_GetItem, level);
    if (PyDict_CheckExact(value)) return is_new(value) && write_dict(value, level);
    return refer_ && write_share(value);
  }

 private:
  template <typename Number>
  bool tagged(Tag tag, Number number) {
    return out_.add_number(tag) && out_.add_number(number);
  }

  bool counted(Tag tag, Py_ssize_t count) {
    return count <= UINT16_MAX && tagged(tag, static_cast<uint16_t>(count));
  }

  // A list or dict that occurs twice must arrive as one object, which takes pickle.
  bool is_new(PyObject* container) {
    const auto seen = std::span(seen_).first(seen_count_);
    if (seen_count_ == seen_.size() || std::ranges::find(seen, container) != seen.end())
      return false;
    seen_[seen_count_++] = container;
    return true;
  }

  bool write_integer(PyObject* value) {
    int overflow = 0;
    const int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
    return overflow == 0 && tagged(Tag::Int, number);
  }

  bool write_string(Tag tag, const char* data, Py_ssize_t size) {
    return counted(tag, size) && out_.add({data, static_cast<size_t>(size)});
  }

  bool write_text(PyObject* value) {
    if (PyUnicode_GetLength(value) > UINT16_MAX) return false;
    Py_ssize_t size = 0;
    const char* text = PyUnicode_AsUTF8AndSize(value, &size);
    if (!text) PyErr_Clear();  // a lone surrogate
    return text && write_string(Tag::Text, text, size);
  }

  // Parts are held, and counts checked: `refer_` lets other threads run, and change the container.
  bool write_items(Tag tag, PyObject* items, PyObject* (*get)(PyObject*, Py_ssize_t), int level) {
    const Py_ssize_t count = Py_SIZE(items);
    if (!counted(tag, count)) return false;
    for (Py_ssize_t index = 0; index < count; ++index) {
      if (Py_SIZE(items) != count || !write(hold(get(items, index)).get(), level + 1)) return false;
    }
    return true;
  }

  bool write_dict(PyObject* dict, int level) {
    Py_ssize_t left = PyDict_Size(dict);
    if (!counted(Tag::Dict, left)) return false;
    PyObject* key = nullptr;
    PyObject* item = nullptr;
    for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &key, &item); --left) {
      const Owned held = hold(item);
      if (!write(hold(key).get(), level + 1) || !write(item, level + 1)) return false;
    }
    return left == 0;
  }

  bool write_share(PyObject* value) {
    const Owned id(PyObject_CallFunctionObjArgs(refer_, value, nullptr));
    return id && id.get() != Py_None && tagged(Tag::Share, PyLong_AsUnsignedLongLong(id.get()));
  }

  SmallBytes& out_;
  PyObject* refer_;
  std::array<PyObject*, 64> seen_;
  size_t seen_count_ = 0;
};

// It accepts any bytes, as a worker may write rubbish.
class PlainReader {
 public:
  PlainReader(std::string_view data, PyObject* resolve) : data_(data), resolve_(resolve) {}

  PyObject* read(int level = 0) {
    Tag tag{};
    if (level > kMostLevels || !take(tag)) return nullptr;
    switch (tag) {
      case Tag::None: return Py_NewRef(Py_None);
      case Tag::False: return Py_NewRef(Py_False);
      case Tag::True: return Py_NewRef(Py_True);
      case Tag::Int: return read_number(PyLong_FromLongLong);
      case Tag::Float: return read_number(PyFloat_FromDouble);
      case Tag::Text: return read_string(PyUnicode_FromStringAndSize);
      case Tag::Bytes: return read_string(PyBytes_FromStringAndSize);
      case Tag::Tuple: return read_items(PyTuple_New, PyTuple_SetItem, level);
      case Tag::List: return read_items(PyList_New, PyList_SetItem, level);
      case Tag::Dict: return read_dict(level);
      case Tag::Share: return read_share();
    }
    return nullptr;
  }

 private:
  template <typename Number>
  bool take(Number& number) {
    if (data_.size() < sizeof number) return false;
    number = first_number<Number>(data_);
    data_.remove_prefix(sizeof number);
    return true;
  }

  bool take_count(uint16_t& count) { return take(count) && count <= data_.size(); }

  template <typename Number>
  PyObject* read_number(PyObject* (*make)(Number)) {
    Number number{};
    return take(number) ? make(number) : nullptr;
  }

  PyObject* read_string(PyObject* (*make)(const char*, Py_ssize_t)) {
    uint16_t size = 0;
    if (!take_count(size)) return nullptr;
    const char* start = data_.data();
    data_.remove_prefix(size);
    return make(start, size);
  }

  PyObject* read_items(PyObject* (*make)(Py_ssize_t), int (*set)(PyObject*, Py_ssize_t, PyObject*),
                       int level) {
    uint16_t count = 0;
    if (!take_count(count)) return nullptr;
    Owned items(make(count));
    for (Py_ssize_t index = 0; items && index < count; ++index) {
      PyObject* item = read(level + 1);
      if (!item || set(items.get(), index, item) != 0) return nullptr;
    }
    return items.release();
  }

  PyObject* read_dict(int level) {
    uint16_t count = 0;
    if (!take_count(count)) return nullptr;
    Owned dict(PyDict_New());
    for (; dict && count > 0; --count) {
      const Owned key(read(level + 1));
      const Owned item(key ? read(level + 1) : nullptr);
      if (!item || PyDict_SetItem(dict.get(), key.get(), item.get()) != 0) return nullptr;
    }
    return dict.release();
  }

  PyObject* read_share() {
    unsigned long long id = 0;
    return resolve_ && take(id) ? PyObject_CallFunction(resolve_, "K", id) : nullptr;
  }

  std::string_view data_;
  PyObject* resolve_;
};

// Shared parts could make a full walk endless. So a long container is walked once, and a value with
// very many containers just counts as rich.
class Surveyor {
 public:
  Survey survey(PyObject* value, int depth) {
    if (value == Py_None || PyLong_CheckExact(value) || PyUnicode_CheckExact(value) ||
        PyFloat_CheckExact(value) || PyBool_Check(value) || PyBytes_CheckExact(value)) {
      return SURVEY_BUILT_IN;
    }
    const bool is_container =
        PyList_CheckExact(value) || PyDict_CheckExact(value) || PyTuple_CheckExact(value);
    if (--budget_ < 0 || !is_container) return SURVEY_RICH;
    if (depth > TP_MAX_DEPTH) return SURVEY_TOO_DEEP_OR_CYCLIC;
    const bool is_long = PyObject_Size(value) >= kLong;
    if (is_long && walked_.contains(value)) return SURVEY_BUILT_IN;  // its first place has said
    const Survey worst = survey_parts(value, depth);
    if (is_long) walked_.insert(value);
    return worst;
  }

 private:
  static constexpr Py_ssize_t kLong = 64;

  Survey survey_parts(PyObject* container, int depth) {
    Survey worst = SURVEY_BUILT_IN;
    const auto may_go_on = [&](PyObject* part) {
      worst = std::max(worst, survey(part, depth + 1));
      return worst != SURVEY_TOO_DEEP_OR_CYCLIC;
    };
    if (PyDict_CheckExact(container)) {
      PyObject* key = nullptr;
      PyObject* item = nullptr;
      for (Py_ssize_t position = 0; PyDict_Next(container, &position, &key, &item);) {
        if (!may_go_on(key) || !may_go_on(item)) break;
      }
      return worst;
    }
    const auto item_at = PyList_CheckExact(container) ? PyList_GetItem : PyTuple_GetItem;
    for (Py_ssize_t index = 0; index < Py_SIZE(container); ++index) {
      if (!may_go_on(item_at(container, index))) break;
    }
    return worst;
  }

  int budget_ = 100'000;
  std::unordered_set<PyObject*> walked_;
};

}  // namespace

bool write_plain(PyObject* value, SmallBytes& out) {
  return PlainWriter(out, nullptr).write(value);
}

Owned read_plain(std::string_view data, PyObject* resolve) {
  Owned value(PlainReader(data, resolve).read());
  if (!value) PyErr_Clear();
  return value;
}

PyObject* encode_plain(PyObject* value, PyObject* refer) {
  SmallBytes out;
  if (!PlainWriter(out, refer == Py_None ? nullptr : refer).write(value))
    return PyErr_Occurred() ? nullptr : Py_NewRef(Py_None);
  return copy_bytes(out.view()).release();
}

PyObject* decode_plain(PyObject* data, PyObject* resolve) {
  Buffer buffer;
  if (!buffer.borrow(data)) return nullptr;
  PyObject* value = PlainReader(buffer.bytes(), resolve).read();
  if (!value && !PyErr_Occurred()) PyErr_SetString(PyExc_ValueError, "it is malformed");
  return value;
}

int survey(PyObject* value) { return Surveyor().survey(value, 1); }

}  // namespace polypool::python
