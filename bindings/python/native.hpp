// What the module `_native` has beside the C ABI: the work that is too slow in Python.
#pragma once

#include <Python.h>
#include <polypool_worker.h>

#include <cstdint>

namespace polypool::python {

// ---- Formats between two Pythons: TP_FORMAT_NATIVE + a body + a shape ----

enum Body {
  BODY_PLAIN = 0,  // see simple.hpp
  BODY_PICKLE = 1,
  BODY_PIECES = 2,  // a pickle whose large buffers lie outside it
  BODY_BYTES = 3,
  BODY_TEXT = 4,
  BODY_MASK = 7,
  BODY_STORED = 32  // beside bytes or text: the body is the id of a share that holds them
};

// All but the first end with a label (labels.py), then uint32 its size and uint64 its id.
enum Shape {
  SHAPE_BARE = 0,   // a result, or a script's argument
  SHAPE_ONE = 8,    // the one argument of the label's function, or else of the script's
  SHAPE_MANY = 16,  // a tuple of arguments
  SHAPE_CALL = 24,  // a function or None, a tuple of arguments, and a dict of more
  SHAPE_MASK = 24
};

// ---- values.cpp: MessagePack. What cannot cross raises a ValueError that starts with its path
// ----

// `convert` is given each value of a type unknown here, and with `convert_bytes` also bytes. It
// returns a replacement, a tuple of an extension's code and two parts of its payload, or None to
// leave bytes as they are. The result is bytes, or None if the value is large and went to `draft`.
PyObject* pack(PyObject* value, PyObject* convert, int64_t limit, tp_draft* draft,
               bool convert_bytes);

// `revive` is given the code and the borrowed payload of each extension.
PyObject* unpack(PyObject* data, PyObject* revive);

// ---- plain.cpp ----

// Bytes, or None if the value is not plain. `refer` (may be None) is given
// what is not, and returns the id of a share or None.
PyObject* encode_plain(PyObject* value, PyObject* refer);

// `resolve` gives the value of a share.
PyObject* decode_plain(PyObject* data, PyObject* resolve);

enum Survey { SURVEY_BUILT_IN = 0, SURVEY_RICH = 1, SURVEY_TOO_DEEP_OR_CYCLIC = 2 };
// Whether the value holds only built-in data, which the standard pickle keeps.
int survey(PyObject* value);

// ---- memory.cpp ----

// As bytes(data) or bytearray(data), but several times faster for megabytes.
PyObject* copy(PyObject* data, bool writable);

// As tp_draft_append. Returns its error, or null.
tp_error* append(tp_draft* draft, const void* data, uint64_t size);

PyObject* same_bytes(PyObject* first, PyObject* second);

uint64_t address(const void* data, uint64_t size);

// A memoryview, which frees `view` when its last user goes.
PyObject* adopt_view(tp_view* view);

// A view of a buffer, or of a string's UTF-8, that pickle takes for writable. Nothing may write to
// them.
PyObject* writable_alias(PyObject* data);

// ---- witness.cpp ----

// A record is a tuple of one of these, an object, and what it held. See witness.py.
enum Record { RECORD_ITEMS = 0, RECORD_ENTRIES = 1, RECORD_BINDING = 2, RECORD_ATTRIBUTE = 3 };
// Whether each list of records in `lists` still holds, object for object.
bool unchanged(PyObject* lists);

// ---- client.cpp ----

// Drains the queue into a list of (tag, type, value). For a map's outcomes the tag is the position,
// and the value a list. A line is text; a log and the records of tasks are bytes.
// `read(status, format, data)` gives each other value that is not a simple one.
PyObject* drain(tp_queue* queue, int64_t timeout_ms, PyObject* read);

enum Posted { NOT_POSTED = -1 };
// As tp_queue_post for a simple value followed by `data`, if `records` are `unchanged`.
int32_t post_simple(tp_queue* queue, uint64_t tag, PyObject* value, tp_script* script,
                    int32_t format, const void* data, uint64_t size, PyObject* records,
                    tp_error** error);

enum Fed { FED_ALL = 0, FED_ENDED = 1, FED_UNFIT = 2, FED_RAISED = 3, FED_UNSETTLED = 4 };
// Adds up to `most` simple items of an iterator to a map, each followed by `tail`. Returns how
// many, why it stopped, and one of: the item that is not simple, the iterator's exception, or the
// status of the last item, if that waits for room or for its caller.
PyObject* feed(tp_map* map, PyObject* items, int64_t most, int32_t format, PyObject* tail);

// ---- runner.cpp ----

enum Outcome { STEP_RETURNED = -1, STEP_RAISED = -2 };
// Runs simple calls until something needs the Python runner, and returns that as tp_worker_step
// does: a step, or a call's outcome in place of its argument. `entries` and `labels` hold functions
// by their numbers, and `resolve` gives a share that is decoded already. `streams` is (sys.stdout,
// sys.stderr) as the runner made them.
PyObject* serve(tp_worker* worker, PyObject* entries, PyObject* labels, PyObject* resolve,
                PyObject* streams, PyObject* job);

// While `serve` is in a call, its `job`, now told which one it is. Otherwise None.
PyObject* served_job();

// Makes `serve` return the outcome of its current or next call, so that output is flushed first.
void note_output();

}  // namespace polypool::python
