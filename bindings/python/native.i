%module _native

// On macOS, once <math.h> has taken its part of this header, libc++ withholds the rest.
%begin %{
#include <float.h>
%}

%{
#include "native.hpp"
#include "objects.hpp"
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

%apply (const void *data, uint64_t size) { (const void *json, uint64_t size) };

%typemap(in) (const void *key, uint64_t key_size) (polypool::python::Buffer buffer) {
  if ($input != Py_None && !buffer.borrow($input)) SWIG_fail;
  $1 = const_cast<char *>(buffer.bytes().data());
  $2 = buffer.bytes().size();
}

// As Python's own functions take a file's name, which need not be UTF-8.
%typemap(in) const char *path (polypool::python::Owned name), const char *interpreter (polypool::python::Owned name) {
  PyObject *bytes = nullptr;
  if (!PyUnicode_FSConverter($input, &bytes)) SWIG_fail;
  name.reset(bytes);
  $1 = PyBytes_AsString(bytes);
}
%typemap(freearg) const char *path, const char *interpreter "";

// The outputs of tp_template_open, which only Python calls.
%typemap(in, numinputs=0) (tp_template **mold, const void **config, uint64_t *size)
    (tp_template *mold = nullptr, void *config = nullptr, uint64_t size = 0)
  "$1 = &mold; $2 = &config; $3 = &size;"
%typemap(argout) (tp_template **mold, const void **config, uint64_t *size) {
  %give_handle(*$1, $*1_descriptor)
  %give_bytes(*$2 ? static_cast<const char *>(*$2) : "", *$3)
}

// Only calls that can wait, or copy much, release the GIL. Their caller holds the handle's owner.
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
%thread tp_share_add;
%thread tp_worker_step;
%thread tp_job_wait_room;
%thread tp_worker_print;
%thread tp_job_print;
%thread tp_template_next;

%include "polypool.i"
%include "native.hpp"
