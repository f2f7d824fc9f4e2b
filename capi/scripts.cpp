// Scripts, checked once for many tasks.
#include "handles.hpp"

using namespace polypool;
using namespace polypool::capi;

std::shared_ptr<const Brief> tp_script::resolved() {
  if (os::is_absolute(path)) return brief;
  std::string here = os::working_directory();
  const std::lock_guard lock(mutex);
  if (here != directory) {
    brief = Brief::of(pool->prepare(path, brief->script->options_json, origin));
    directory = std::move(here);
  }
  return brief;
}

tp_script* capi::prepare_script(const std::shared_ptr<Pool>& pool, const std::string& path,
                                const std::string& options, const std::string& origin) {
  std::string directory = os::working_directory();
  const auto prepared = pool->prepare(path, options, origin);
  return new tp_script{
      pool, path, prepared->language, origin, std::move(directory), Brief::of(prepared)};
}

std::shared_ptr<const Brief> capi::brief_for(tp_queue* queue, tp_script* script) {
  if (&usable(require(script, "script").pool) != &pool_of(queue))
    throw Error(TP_INVALID, "the script was prepared for another pool");
  return script->resolved();
}

tp_status tp_prepare(tp_pool* pool, const char* path, const char* options, tp_script** script,
                     tp_error** error) {
  return guarded(error, [&] {
    tp_script*& out = output(script, "script");
    out = prepare_script(pool_of(pool), &require(path, "path"), text_or_empty(options), "");
  });
}

const char* tp_script_language(const tp_script* script) {
  return script ? script->language.c_str() : nullptr;
}

void tp_script_free(tp_script* script) {
  if (script && !script->is_kept && !script->pool->forked()) delete script;
}
