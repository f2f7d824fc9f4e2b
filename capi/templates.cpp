// The process that workers are forked from.
#include <polypool_worker.h>

#include "boundary.hpp"
#include "worker/mold.hpp"

using namespace polypool;
using namespace polypool::capi;

struct tp_template : worker::Mold {};

tp_status tp_template_open(tp_template** mold, const void** config, uint64_t* size,
                           tp_error** error) {
  return guarded(error, [&] {
    tp_template*& out = output(mold, "mold");
    static auto* const only = new tp_template;
    out = only;
    store_bytes(config, size, only->config());
  });
}

int32_t tp_template_next(tp_template* mold) {
  return or_else(false, [&] { return require(mold, "mold").wait_for_request(); });
}

void tp_template_forked(tp_template* mold, int32_t pid) {
  guarded(nullptr, [&] { require(mold, "mold").forked(pid); });
}
