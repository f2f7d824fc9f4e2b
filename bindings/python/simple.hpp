// Simple values: those that the native loops send and read without calling back into Python.
// Between two Pythons they are "plain": a few kilobytes of exact built-in types, each a tag and its
// content. Pickle would spend longer setting itself up than these take.
#pragma once

#include <array>
#include <cstring>
#include <string_view>

#include "native.hpp"
#include "objects.hpp"

namespace polypool::python {

class SmallBytes {
 public:
  static constexpr size_t kRoom = 4096;

  // False if there is no room.
  bool add(std::string_view data) {
    if (data.size() > bytes_.size() - size_) return false;
    std::memcpy(bytes_.data() + size_, data.data(), data.size());
    size_ += data.size();
    return true;
  }

  template <typename Number>
  bool add_number(Number number) {
    return add({reinterpret_cast<const char*>(&number), sizeof number});
  }

  void clear() { size_ = 0; }
  std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, kRoom> bytes_;
  size_t size_ = 0;
};

template <typename Number>
Number first_number(std::string_view bytes) {
  Number number;
  std::memcpy(&number, &bytes.front(), sizeof number);
  return number;
}

// These give false or null, and raise nothing, for a value that is not simple.
bool write_plain(PyObject* value, SmallBytes& out);
Owned read_plain(std::string_view data, PyObject* resolve);
bool write_portable(PyObject* value, SmallBytes& out);
Owned read_portable(std::string_view data);

inline bool write_simple(int32_t format, PyObject* value, SmallBytes& out) {
  out.clear();
  return format == TP_FORMAT_MSGPACK ? write_portable(value, out) : write_plain(value, out);
}

// `resolve` gives the value of a share, or raises.
inline Owned read_simple(int32_t format, std::string_view data, PyObject* resolve = nullptr) {
  if (format == TP_FORMAT_MSGPACK) return read_portable(data);
  const bool is_plain =
      format >= TP_FORMAT_NATIVE && ((format - TP_FORMAT_NATIVE) & BODY_MASK) == BODY_PLAIN;
  return is_plain ? read_plain(data, resolve) : nullptr;
}

Owned copy_bytes(std::string_view data);

}  // namespace polypool::python
