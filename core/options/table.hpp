// Every option, once. Checking, error messages and the CLI's flags all come from this table.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "scheduler/model.hpp"

namespace polypool::options {

enum Scope : uint8_t {
  kServer = 1,  // a pool option that, in a shared pool, is set by whoever starts the server
  kClient = 2,  // a pool option that each client has for itself
  kTask = 4,
  kPool = kServer | kClient,
};

enum class Type : uint8_t {
  Integer,
  Limit,     // an integer, or null for none
  Duration,  // or null for none
  Boolean,
  Choice,
  Text,  // null is the same as leaving it out
  Key,   // text or an integer
  Texts,
  Languages,  // a boolean, or a list of texts
  Runtimes,
  Variables,  // an object of texts
  Any,
};

struct Option {
  std::string_view name;
  uint8_t scope;
  Type type;
  std::string_view help;
  int64_t min = 0;
  int64_t max = sched::kUnlimited;
  std::string_view choices{};  // separated by spaces, in the order of their enum
};

inline constexpr int64_t kMostWorkers = 4096;
inline constexpr int64_t kMostRetries = 100;

// clang-format off
inline constexpr std::array kOptions = std::to_array<Option>({
  {"preset", kServer, Type::Choice, "A named set of sizes", 0, 0, "sync async cpu fixed single"},
  {"core_workers", kServer, Type::Integer, "Slots in normal use", 1, kMostWorkers},
  {"max_workers", kServer, Type::Integer, "Slots under overload", 1, kMostWorkers},
  {"min_workers", kServer, Type::Integer, "Workers that are kept alive, and replaced when they die", 0, kMostWorkers},
  {"expansion", kServer, Type::Boolean, "Whether overload opens extra slots"},
  {"expand_at", kServer, Type::Limit, "Tasks beyond which each opens an extra slot"},
  {"max_work", kServer, Type::Limit, "Tasks beyond which the discard policy applies", 1},
  {"discard_policy", kServer, Type::Choice, "What a full pool does with a task", 0, 0,
   "not_discard abort discard discard_oldest wait caller_run"},
  {"concurrency", kServer, Type::Integer, "Async tasks that one worker interleaves", 1, sched::kMaxConcurrency},
  {"max_idle_time", kServer, Type::Duration, "How long an idle worker stays"},
  {"max_tasks_per_worker", kServer, Type::Limit, "Tasks after which a worker is replaced", 1},
  {"retire_memory", kServer, Type::Limit, "Resident bytes above which a worker is replaced between tasks", 1},
  {"max_memory", kServer, Type::Limit, "Resident bytes above which a worker is killed", 1},
  {"max_value_size", kServer, Type::Integer, "Bytes in one argument or result", 1, INT32_MAX},
  {"pre_create", kClient, Type::Languages, "Languages whose core workers start at once"},
  {"preload", kClient, Type::Texts, "Scripts that each worker loads before its first task"},
  {"preload_modules", kClient, Type::Texts, "Modules that each Python worker imports first"},
  {"start_method", kClient, Type::Choice, "Whether Python workers start afresh, or are forked from a template", 0, 0,
   "spawn forkserver"},
  {"start_timeout", kClient, Type::Duration, "The limit on starting a worker, and on loading a script"},
  {"drain_on_sigterm", kClient, Type::Boolean, "Whether a worker that gets SIGTERM finishes its tasks first"},
  {"trace", kClient, Type::Text, "A file that gets a timeline of the workers"},
  {"worker_data", kClient, Type::Any, "A JSON value for the setup hook"},
  {"runtimes", kClient, Type::Runtimes, "How to start each language's workers"},
  {"exec_argv", kClient, Type::Texts, "Flags for the interpreter of the host's language, in place of the host's own"},
  {"env", kClient, Type::Variables, "More environment variables for the workers"},
  {"isolation", kClient, Type::Choice, "Where tasks in the host's language run", 0, 0, "process thread inline"},
  {"shared", kClient, Type::Text, "The name of a cross-process pool to join"},
  {"ignore_env", kClient, Type::Texts, "Variables that a shared pool's workers do not get"},
  {"timeout", kClient | kTask, Type::Duration, "The limit on a task's run time"},
  {"grace", kClient | kTask, Type::Duration, "How long a stopped task has before its worker is killed"},
  {"retries", kClient | kTask, Type::Integer, "How often a task runs again after its worker dies", 0, kMostRetries},
  {"name", kTask, Type::Text, "The function to call"},
  {"language", kTask, Type::Text, "The script's language"},
  {"queue_timeout", kTask, Type::Duration, "The limit on a task's wait"},
  {"priority", kTask, Type::Integer, "Higher goes first", INT32_MIN, INT32_MAX},
  {"key", kTask, Type::Key, "Tasks with one key run on one worker, in order"},
  {"worker_limit", kTask, Type::Limit, "At most this many workers load the script", 1, kMostWorkers},
  {"context", kTask, Type::Any, "A JSON object that the task can read"},
  {"stream", kTask, Type::Boolean, "Whether the script delivers items"},
  {"progress", kTask, Type::Boolean, "Whether progress messages are delivered"},
  {"output", kTask, Type::Boolean, "Whether printed lines are delivered"},
  {"logs", kTask, Type::Boolean, "Whether log records are delivered"},
  {"broadcast", kTask, Type::Boolean, "Whether the task runs once on each live worker"},
  {"replay", kTask, Type::Boolean, "Whether later workers run a broadcast too"},
  {"alias", kTask, Type::Texts, "The script and the function that a binding's own script stands for"},
});
// clang-format on

// As JSON, for tp_option_table.
std::string describe_table();

}  // namespace polypool::options
