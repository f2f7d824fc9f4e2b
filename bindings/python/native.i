%module _native

%{
#include "values.hpp"
%}

%include <stdint.i>

#define %give_integer(n) %append_output(PyLong_FromLongLong(n));
#define %give_handle(pointer, type) %append_output(SWIG_NewPointerObj(pointer, type, 0));
#define %give_text(text) %append_output(PyUnicode_FromString(text));
// Borrowed: it lasts only as long as the C ABI says.
#define %give_bytes(data, size) %append_output(PyMemoryView_FromMemory(const_cast<char *>(data), size, PyBUF_READ));

%typemap(in) (const void *data, uint64_t size) (polypool::python::Buffer buffer) {
  if (!buffer.borrow($input)) SWIG_fail;
  $1 = const_cast<char *>(buffer.bytes().data());
  $2 = buffer.bytes().size();
}

// As bytes, since a file's name need not be UTF-8.
%typemap(in) const char *path, const char *interpreter {
  if (!($1 = PyBytes_AsString($input))) SWIG_fail;
}
%typemap(freearg) const char *path, const char *interpreter "";

// Only calls that can wait release the GIL.
%nothread;
%thread tp_create;
%thread tp_global;
%thread tp_ready;
%thread tp_stats;
%thread tp_join;
%thread tp_destroy;
%thread tp_queue_wait_room;
%thread tp_queue_cancel;
%thread tp_queue_started;
%thread tp_queue_drain;
%thread tp_worker_next;
%thread tp_job_wait_room;
%thread tp_worker_print;

%include "polypool.i"

namespace polypool::python {
PyObject *pack(PyObject *value, PyObject *convert, int64_t limit);
PyObject *unpack(PyObject *data, PyObject *revive);
PyObject *copy(PyObject *data);
int survey(PyObject *value);
}
