#include "list.hpp"
#include "simple.hpp"

namespace polypool::python {
namespace {

Owned read_value(tp_status status, int32_t format, std::string_view data, PyObject* read) {
  if (status == TP_OK) {
    if (Owned value = read_simple(format, data)) return value;
  }
  return Owned(PyObject_CallFunction(read, "iiN", status, format, borrowed_view(data).release()));
}

Owned read_list(std::string_view list, int32_t count, PyObject* read) {
  Owned values(PyList_New(0));
  for (; values && count > 0; --count) {
    const auto [format, bytes] = codec::take_listed(list);
    const Owned value = read_value(TP_OK, format, bytes, read);
    if (!value || PyList_Append(values.get(), value.get()) != 0) return nullptr;
  }
  return values;
}

Owned repeated(const Owned& value, int32_t count) {
  const Owned one(value ? Py_BuildValue("[O]", value.get()) : nullptr);
  return Owned(one ? PySequence_Repeat(one.get(), count) : nullptr);
}

// Appends the queue's batch to `events`. Returns the bytes of its payloads, or -1.
int64_t read_batch(tp_queue* queue, int32_t batch, PyObject* read, PyObject* events) {
  int64_t bytes = 0;
  for (int32_t index = 0; index < batch; ++index) {
    uint64_t tag = 0;
    int32_t type = 0;
    tp_status status = TP_OK;
    int32_t format = 0;
    const void* start = nullptr;
    uint64_t size = 0;
    tp_queue_event(queue, index, &tag, &type, &status, &format, &start, &size);
    const std::string_view data(static_cast<const char*>(start), size);
    bytes += size;

    Owned value;
    if (type == TP_EVENT_RESULTS || type == TP_EVENT_OUTCOME) {
      int32_t count = 0;
      tp_queue_items(queue, index, &tag, &count);
      value = type == TP_EVENT_RESULTS ? read_list(data, count, read)
                                       : repeated(read_value(status, format, data, read), count);
    } else if (type == TP_EVENT_STDOUT || type == TP_EVENT_STDERR) {
      value =
          Owned(PyUnicode_DecodeUTF8(data.data(), static_cast<Py_ssize_t>(data.size()), "replace"));
    } else if (type == TP_EVENT_LOG || type == TP_EVENT_TASKS) {
      value = copy_bytes(data);
    } else if (status == TP_OK && format == TP_FORMAT_MSGPACK && data.empty()) {
      value = hold(Py_None);
    } else {
      value = read_value(status, format, data, read);
    }
    if (!value) return -1;
    const Owned event(
        Py_BuildValue("KiO", static_cast<unsigned long long>(tag), type, value.get()));
    if (!event || PyList_Append(events, event.get()) != 0) return -1;
  }
  return bytes;
}

int32_t take_batch(tp_queue* queue, int64_t timeout_ms) {
  const WithoutGil released;
  return tp_queue_drain(queue, timeout_ms);
}

}  // namespace

PyObject* drain(tp_queue* queue, int64_t timeout_ms, PyObject* read) {
  constexpr int64_t kLargeBatch = 1 << 20;
  Owned events(PyList_New(0));
  if (!events) return nullptr;
  int64_t bytes = read_batch(queue, take_batch(queue, timeout_ms), read, events.get());
  // A batch lives until the next drain, which for an idle queue may be never. A busy one, where
  // this finds more, is drained again soon.
  if (bytes > kLargeBatch) bytes = read_batch(queue, take_batch(queue, 0), read, events.get());
  return bytes < 0 ? nullptr : events.release();
}

int32_t post_simple(tp_queue* queue, uint64_t tag, PyObject* value, tp_script* script,
                    int32_t format, const void* data, uint64_t size, PyObject* records,
                    tp_error** error) {
  SmallBytes out;
  const std::string_view tail(static_cast<const char*>(data), size);
  if (!write_simple(format, value, out) || !out.add(tail) || !unchanged(records)) return NOT_POSTED;
  const std::string_view bytes = out.view();
  return tp_queue_post(queue, script, tag, nullptr, format, bytes.data(), bytes.size(), error);
}

PyObject* feed(tp_map* map, PyObject* items, int64_t most, int32_t format, PyObject* tail) {
  Buffer ending;
  if (!ending.borrow(tail)) return nullptr;
  SmallBytes out;
  for (long long count = 0; count < most; ++count) {
    const Owned item(PyIter_Next(items));
    if (!item && PyErr_Occurred())
      return Py_BuildValue("LiN", count, FED_RAISED, take_exception().release());
    if (!item) return Py_BuildValue("LiO", count, FED_ENDED, Py_None);
    const bool is_simple = write_simple(format, item.get(), out) && out.add(ending.bytes());
    const std::string_view data = out.view();
    const tp_status status =
        is_simple ? tp_map_add(map, nullptr, format, data.data(), data.size(), nullptr)
                  : TP_INVALID;
    if (status == TP_PENDING || status == TP_CALLER_RUNS)
      return Py_BuildValue("Lii", count + 1, FED_UNSETTLED, status);
    // If the map has ended, Python's own attempt is told why.
    if (status != TP_OK) return Py_BuildValue("LiO", count, FED_UNFIT, item.get());
  }
  return Py_BuildValue("LiO", static_cast<long long>(most), FED_ALL, Py_None);
}

}  // namespace polypool::python
