#include "options/options.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"

namespace polypool::options {
namespace {

std::string refusal(std::string_view json) {
  try {
    read_pool_options(json, 4);
  } catch (const Error& error) {
    EXPECT_EQ(error.status, TP_INVALID);
    return error.what();
  }
  return "accepted";
}

TEST(Options, AWrongOneIsRefusedWithItsNameAndWhatIsAllowed) {
  for (const auto& [json, expected] : std::map<std::string, std::string>{
           {R"({"core_wrokers": 1})", R"(did you mean "core_workers"?)"},
           {R"({"spelling": "node", "core_workers": 1})", R"(did you mean "coreWorkers"?)"},
           {R"({"timeout": 1})", R"(did you mean "timeout_ms"?)"},
           {R"({"core_workers": 0})", "core_workers must be an integer from 1 to 4096, not 0"},
           {R"({"core_workers": "2"})", R"(not "2")"},
           {R"({"core_workers": 1.5})", "not 1.5"},
           {R"({"core_workers": 3, "max_workers": 2})",
            "core_workers (3) must not be above max_workers (2)"},
           {R"({"preset": "huge"})", "one of sync, async, cpu, fixed, single"},
           {R"({"spelling": "cli", "--timeout": -1})", "--timeout must be seconds"},
           {R"({"priority": 1})", "priority is an option of a task"},
           {R"({"isolation": "thread"})", "needs a private pool in Node"},
           {R"({"runtimes": {"ruby": {}}})", "runtimes.ruby needs a command"},
           {"[]", "must be a JSON object"}}) {
    EXPECT_NE(refusal(json).find(expected), std::string::npos) << json << ": " << refusal(json);
  }
}

TEST(Options, EachSpellingHasItsOwnUnit) {
  for (const char* json :
       {R"({"max_idle_time_ms": 1500})", R"({"spelling": "node", "maxIdleTime": 1500})",
        R"({"spelling": "python", "max_idle_time": 1.5})",
        R"({"spelling": "cli", "--max-idle-time": 1.5})"}) {
    EXPECT_EQ(read_pool_options(json, 4).sizing.limits.max_idle_time, 1500ms) << json;
  }
}

TEST(Options, SizesFollowFromEachOther) {
  const auto sizes = [](std::string_view json) {
    const sched::Limits limits = read_pool_options(json, 4).sizing.limits;
    return std::array{limits.core_workers, limits.max_workers, limits.expand_at};
  };
  using Sizes = std::array<int64_t, 3>;
  EXPECT_EQ(sizes(""), (Sizes{4, 4, 8}));
  EXPECT_EQ(sizes(R"({"max_workers": 7})"), (Sizes{7, 7, 14}));
  EXPECT_EQ(sizes(R"({"preset": "sync", "max_workers": 7, "max_work": 30})"), (Sizes{4, 7, 30}));
  EXPECT_EQ(sizes(R"({"preset": "async", "core_workers": 1})"), (Sizes{1, 4, 128}));
}

TEST(Options, ATaskInheritsItsPoolsTimeoutUnlessItGivesNull) {
  const sched::Rules defaults = read_pool_options(R"({"timeout_ms": 5})", 4).task_defaults;
  EXPECT_EQ(read_task_options("{}", defaults).rules.timeout, 5ms);
  EXPECT_EQ(read_task_options(R"({"timeout_ms": null})", defaults).rules.timeout, kNever);
}

}  // namespace
}  // namespace polypool::options
