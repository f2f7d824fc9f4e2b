// The C ABI for Python and Lua. A function returns its own result, then its outputs in order.
//
// The including file says how its language does four things:
//   %give_integer(n)  %give_handle(pointer, type)  %give_text(text)  %give_bytes(data, size)

%{
#include <polypool_worker.h>
%}

%typemap(in, numinputs=0) SWIGTYPE **HANDLE ($*1_ltype value = nullptr) "$1 = &value;"
%typemap(argout) SWIGTYPE **HANDLE { %give_handle(*$1, $*1_descriptor) }
%apply SWIGTYPE **HANDLE { tp_pool **, tp_error **, tp_script **, tp_queue **, tp_worker **,
  tp_draft **, tp_map **, tp_share **, tp_view ** };

%typemap(in, numinputs=0) int32_t *INTEGER ($*1_ltype value = 0) "$1 = &value;"
%typemap(argout) int32_t *INTEGER { %give_integer(*$1) }
%apply int32_t *INTEGER { int32_t *, int64_t *, uint64_t *, tp_status * };

%typemap(in, numinputs=0) char **json (char *value = nullptr) "$1 = &value;"
%typemap(argout) char **json { %give_text(*$1 ? *$1 : "") tp_text_free(*$1); }

%typemap(in, numinputs=0) (const void **data, uint64_t *size) (void *data = nullptr, uint64_t size = 0)
  "$1 = &data; $2 = &size;"
%typemap(argout) (const void **data, uint64_t *size) { %give_bytes(*$1 ? static_cast<const char *>(*$1) : "", *$2) }

// Bindings use queues, and leave these to C, to FFIs and to the command. What takes or gives a raw
// address is for a module's own C++.
%rename("$ignore", regextarget=1) "^tp_(submit|wait|task_.*|.*_pack|text_free|serve|shared_.*|draft_extend|descriptor_pipe|view_memory|copy)$";

%include "polypool.h"
%include "polypool_worker.h"
