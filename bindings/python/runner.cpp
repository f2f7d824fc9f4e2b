#include <utility>

#include "simple.hpp"

namespace polypool::python {
namespace {

struct Step {
  int32_t kind = TP_STEP_NOTHING;
  int32_t job = 0;
  int32_t entry = 0;
  int32_t format = 0;
  std::string_view data;

  PyObject* to_python(int32_t as, Owned payload) const {
    return Py_BuildValue("iiiiN", as, job, entry, format, payload.release());
  }
};

// A process has one worker, and the GIL guards this.
struct {
  const Step* call = nullptr;
  PyObject* job = nullptr;
  bool needs_runner = false;
} served;

Step take_step(tp_worker* worker, int64_t timeout_ms) {
  Step step;
  const void* data = nullptr;
  uint64_t size = 0;
  step.kind =
      tp_worker_step(worker, timeout_ms, &step.job, &step.entry, &step.format, &data, &size);
  step.data = {static_cast<const char*>(data), size};
  return step;
}

Step next_step(tp_worker* worker) {
  if (const Step step = take_step(worker, 0); step.kind != TP_STEP_NOTHING) return step;
  const WithoutGil released;
  return take_step(worker, -1);
}

// A dict of functions by number, which does not change while `serve` runs.
class Functions {
 public:
  explicit Functions(PyObject* dict) : dict_(dict) {}

  PyObject* find(uint64_t number) {
    if (last_ && number == last_number_) return last_;
    const Owned key(PyLong_FromUnsignedLongLong(number));
    last_ = key ? PyDict_GetItem(dict_, key.get()) : nullptr;
    last_number_ = number;
    return last_;
  }

 private:
  PyObject* dict_;
  PyObject* last_ = nullptr;
  uint64_t last_number_ = 0;
};

struct Call {
  PyObject* function = nullptr;
  Owned argument;  // null unless the call is a simple one
  bool spreads = false;

  Owned run() const {
    return Owned(spreads ? PyObject_Call(function, argument.get(), nullptr)
                         : PyObject_CallFunctionObjArgs(function, argument.get(), nullptr));
  }
};

Call read_call(const Step& step, Functions& entries, Functions& labels, PyObject* resolve) {
  const int shape =
      step.format < TP_FORMAT_NATIVE ? SHAPE_BARE : (step.format - TP_FORMAT_NATIVE) & SHAPE_MASK;
  if (step.kind != TP_STEP_CALL || shape == SHAPE_CALL) return {};
  Call call{Py_None, nullptr, shape == SHAPE_MANY};
  // A plain value knows its own end, so the label can stay.
  if (shape != SHAPE_BARE && step.data.size() >= sizeof(uint64_t))
    call.function =
        labels.find(first_number<uint64_t>(step.data.substr(step.data.size() - sizeof(uint64_t))));
  if (call.function == Py_None) call.function = entries.find(step.entry);
  if (call.function) call.argument = read_simple(step.format, step.data, resolve);
  if (call.spreads && call.argument && !PyTuple_Check(call.argument.get())) return {};
  return call;
}

// Watches `sys.stdout` or `sys.stderr`: one that a script puts there does not say when it holds
// output. Going back to its place in the dict is several times faster than looking it up.
class Stream {
 public:
  Stream(const char* name, PyObject* ours) : name_(PyUnicode_InternFromString(name)), ours_(ours) {}

  bool is_ours() {
    static PyObject* const sys = PyModule_GetDict(PyImport_ImportModule("sys"));
    PyObject* key = nullptr;
    PyObject* value = nullptr;
    Py_ssize_t next = place_;
    if (PyDict_Next(sys, &next, &key, &value) && key == name_.get()) return value == ours_;
    for (place_ = next = 0; PyDict_Next(sys, &next, &key, &value); place_ = next) {
      if (key == name_.get()) return value == ours_;
    }
    return false;
  }

 private:
  Owned name_;
  PyObject* ours_;
  Py_ssize_t place_ = 0;
};

}  // namespace

PyObject* serve(tp_worker* worker, PyObject* entries, PyObject* labels, PyObject* resolve,
                PyObject* streams, PyObject* job) {
  Functions by_entry(entries);
  Functions by_label(labels);
  Stream output("stdout", PyTuple_GetItem(streams, 0));
  Stream errors("stderr", PyTuple_GetItem(streams, 1));
  SmallBytes out;
  served.job = job;
  for (;;) {
    const Step step = next_step(worker);
    const Call call = read_call(step, by_entry, by_label, resolve);
    if (!call.argument) return step.to_python(step.kind, borrowed_view(step.data));

    served.call = &step;
    Owned result = call.run();
    served.call = nullptr;
    if (!result) return step.to_python(STEP_RAISED, take_exception());

    const int32_t format = step.format == TP_FORMAT_MSGPACK ? TP_FORMAT_MSGPACK : TP_FORMAT_NATIVE;
    if (std::exchange(served.needs_runner, false) || !output.is_ours() || !errors.is_ours() ||
        !write_simple(format, result.get(), out)) {
      return step.to_python(STEP_RETURNED, std::move(result));
    }
    tp_job_post(worker, step.job, TP_EVENT_RESULT, nullptr, format, out.view().data(),
                out.view().size(), nullptr);
  }
}

PyObject* served_job() {
  if (!served.call) return Py_NewRef(Py_None);
  served.needs_runner = true;
  const Owned number(PyLong_FromLong(served.call->job));
  const Owned format(PyLong_FromLong(served.call->format));
  if (!number || !format || PyObject_SetAttrString(served.job, "number", number.get()) != 0 ||
      PyObject_SetAttrString(served.job, "format", format.get()) != 0) {
    return nullptr;
  }
  return Py_NewRef(served.job);
}

void note_output() { served.needs_runner = true; }

}  // namespace polypool::python
