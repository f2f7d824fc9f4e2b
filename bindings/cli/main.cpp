// The `polypool` command: its grammar, and how it reports a failure.
#include <csignal>
#include <iostream>

#include "commands.hpp"
#include "failure.hpp"
#include "flags.hpp"

namespace polypool::cli {
namespace {

using nlohmann::json;

constexpr int kTaskFailed = 1;
constexpr int kUsage = 2;

int dispatch(int argc, char** argv) {
  CLI::App app("Runs JavaScript, Python and Lua scripts on a pool of warm workers.", "polypool");
  app.set_version_flag("--version", tp_version());
  app.require_subcommand(0, 1);
  json pool = json::object();
  json task = json::object();
  Work work;
  const auto add_work = [&](const char* name, const char* help) {
    CLI::App* command = app.add_subcommand(name, help);
    command->add_option("script", work.script, "A .js, .py or .lua file")->required();
    command->add_flag("--raw", work.raw, "Print a string result bare, not as JSON");
    add_flags(*command, "task", task);
    add_flags(*command, "server", pool);
    add_flags(*command, "client", pool);
    return command;
  };
  const auto add_shared = [&](const char* name, const char* help) {
    CLI::App* command = app.add_subcommand(name, help);
    command
        ->add_option_function<std::string>(
            "--shared", [&](const auto& text) { pool["--shared"] = text; },
            "The pool's name; POLYPOOL_SHARED by default")
        ->type_name("NAME");
    return command;
  };

  std::string arg = "null";
  CLI::App* run_command = add_work("run", "Run one task, and print its result as JSON");
  run_command->add_option("arg", arg, "The argument as JSON, or - to read it from stdin");

  MapSettings settings;
  CLI::App* map_command =
      add_work("map", "Run one task for each line of JSON, and print the results in order");
  map_command->add_option("file", settings.file, "The input; stdin by default");
  CLI::Option* lines = map_command->add_flag("--lines", settings.lines, "Each line is plain text");
  map_command->add_flag("-0,--null", settings.null_separated, "Plain text, separated by null bytes")
      ->excludes(lines);
  map_command->add_flag("--keep-going", settings.keep_going,
                        "Go on after a failure; print {line, value} or {line, error}");
  map_command->add_flag("--unordered", settings.unordered, "Print results as they finish");
  map_command->remove_option(map_command->get_option("--stream"));

  bool detach = false;
  double linger = -1;
  std::string sizing;
  CLI::App* serve_command = add_shared("serve", "Serve a shared pool; SIGTERM drains it");
  serve_command->add_flag("--detach", detach, "Go to the background");
  serve_command
      ->add_option("--linger", linger, "Exit after this long without a client; 60 with --detach")
      ->type_name("SECONDS")
      ->check(CLI::NonNegativeNumber);
  serve_command->add_option("--options", sizing)->group("");  // from a client that starts a server
  add_flags(*serve_command, "server", pool);

  bool as_json = false;
  CLI::App* stats_command = add_shared("stats", "Show a shared pool's workers, queue and clients");
  stats_command->add_flag("--json", as_json, "Print JSON");
  CLI::App* stop_command = add_shared("stop", "Cancel a shared pool's tasks, and end its server");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsage;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kUsage;
  }
  if (const char* name = std::getenv("POLYPOOL_SHARED"); name && *name)
    pool.emplace("--shared", name);
  work.pool_options = spelled_for_library(pool);
  work.task_options = spelled_for_library(task);
  if (*run_command) return run(work, arg, task.value("--stream", false));
  if (*map_command) return map(work, settings);

  if (!pool.contains("--shared")) throw Failure(TP_INVALID, "name the pool with --shared NAME");
  if (*stats_command) return stats(pool["--shared"], as_json);
  if (*stop_command) return stop(pool["--shared"]);
  if (!sizing.empty()) {
    json given = json::parse(sizing);
    given["shared"] = pool["--shared"];
    work.pool_options = given.dump();
  }
  return serve(work.pool_options, detach, linger < 0 ? std::nullopt : std::optional(linger));
}

}  // namespace
}  // namespace polypool::cli

int main(int argc, char** argv) {
  using namespace polypool::cli;
  signal(SIGPIPE, SIG_DFL);  // a closed pipe ends the command quietly, whatever started it
  try {
    return dispatch(argc, argv);
  } catch (const Failure& failure) {
    std::cerr << "polypool: " << failure.place << failure.summary() << '\n';
    if (!failure.stack.empty())
      std::cerr << failure.stack << (failure.stack.ends_with('\n') ? "" : "\n");
    return failure.status == TP_INVALID ? kUsage : kTaskFailed;
  } catch (const std::exception& error) {
    std::cerr << "polypool: " << error.what() << '\n';
    return kTaskFailed;
  }
}
