// Options are refused with TP_INVALID, or give settings that a pool can run with.
#include "options/options.hpp"

#include "input.hpp"

using namespace polypool;
using fuzz::require;

namespace {

void check_rules(const sched::Rules& rules) {
  require(std::min({rules.timeout, rules.queue_timeout, rules.grace}) >= 0ns && rules.retries >= 0,
          "no limit is negative");
}

void check_task(std::string_view text) { check_rules(options::read_task_options(text, {}).rules); }

void check_pool(std::string_view text) {
  const options::PoolOptions read = options::read_pool_options(text, 3);
  const sched::Limits& limits = read.sizing.limits;
  check_rules(read.task_defaults);
  require(limits.core_workers >= 1 && limits.max_work >= 1 && read.sizing.concurrency >= 1 &&
              limits.max_workers >= std::max(limits.core_workers, limits.min_workers),
          "a pool has room for a task");
  try {
    require(options::read_pool_options(read.sizing_json, 3).sizing == read.sizing,
            "a server gets the sizes that its client asked for");
  } catch (const Error&) {
    require(false, "a server accepts what its client accepted");
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const auto check : {check_task, check_pool}) {
    try {
      check(fuzz::Input(data, size).rest());
    } catch (const Error& error) {
      require(error.status == TP_INVALID, "a refusal is TP_INVALID");
    }
  }
  return 0;
}
