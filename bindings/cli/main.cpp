// The `polypool` command: its grammar, and how it reports a failure.
#include <algorithm>
#include <cmath>
#include <iostream>

#include "commands.hpp"
#include "failure.hpp"
#include "flags.hpp"
#include "interrupts.hpp"
#include "os/front/command.hpp"

namespace polypool::cli {
namespace {

using nlohmann::json;

double grace_of(const json& task) {
  constexpr double kUsualSeconds = 0.2;
  const json grace = task.value("--grace", json(kUsualSeconds));
  return grace.is_number() ? grace.get<double>() : INFINITY;
}

Parts parts_of(const json& task) {
  if (task.value("--broadcast", false)) return Parts::kReplies;
  return task.value("--stream", false) ? Parts::kItems : Parts::kNone;
}

int help(CLI::App& app, const std::string& topic) {
  app.clear();  // or it would describe `help` itself
  try {
    std::cout << (topic.empty() ? app.help() : app.get_subcommand(topic)->help(app.get_name()));
  } catch (const CLI::OptionNotFound&) {
    throw Failure(TP_INVALID, "there is no command \"" + topic + "\"; `polypool help` lists them");
  }
  return 0;
}

int dispatch(std::vector<std::string> arguments) {
  CLI::App app("Runs JavaScript, Python and Lua scripts on a pool of warm workers.", "polypool");
  app.set_version_flag("--version", tp_version());
  app.allow_windows_style_options(false);  // a path may start with a slash
  app.require_subcommand(0, 1);
  json pool = json::object();
  json task = json::object();
  Work work;
  const auto add_work = [&](const char* name, const char* help) {
    CLI::App* command = app.add_subcommand(name, help);
    command->add_option("script", work.script, "A .js, .py or .lua file, or a shared library")
        ->required();
    command->add_flag("--raw", work.raw, "Print text and bytes as they are, not as JSON");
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
  map_command->add_option("files", settings.files, "The input; stdin by default");
  CLI::Option* lines = map_command->add_flag("--lines", settings.lines, "Each line is plain text");
  map_command->add_flag("-0,--null", settings.null_separated, "Plain text, separated by null bytes")
      ->excludes(lines);
  map_command
      ->add_flag("--keep-going", settings.keep_going,
                 "Go on after a failure; print {line, value} or {line, error}")
      ->excludes("--raw");
  map_command
      ->add_option("--resume", settings.journal, "Keep a journal, and skip what it says succeeded")
      ->type_name("FILE");
  map_command->add_option("--window", settings.window, "Lines that may be read but not yet printed")
      ->type_name("N")
      ->check(CLI::Range(1, INT32_MAX).description(""));
  map_command->add_flag("--unordered", settings.unordered, "Print results as they finish");
  map_command->add_flag_callback(
      "--group", [&] { task["--output"] = true; },
      "Show what each task prints in one piece, when it ends");
  for (const char* flag : {"--stream", "--broadcast", "--replay"})
    map_command->remove_option(map_command->get_option(flag));

  bool detach = false;
  std::optional<double> linger;
  std::string sizing;
  CLI::App* serve_command = add_shared("serve", "Serve a shared pool; SIGTERM drains it");
  serve_command->add_flag("--detach", detach, "Go to the background");
  add_time(*serve_command, "--linger", "Exit after this long without a client; 60 with --detach",
           linger);
  serve_command->add_option("--options", sizing)->group("");  // from a client that starts a server
  add_flags(*serve_command, "server", pool);

  Form form = Form::kWords;
  CLI::App* stats_command = add_shared("stats", "Show a shared pool's workers, queue and clients");
  stats_command->add_flag_callback("--json", [&] { form = Form::kJson; }, "Print JSON");
  stats_command
      ->add_flag_callback(
          "--prometheus", [&] { form = Form::kPrometheus; }, "Print Prometheus's text format")
      ->excludes("--json");

  std::optional<double> delay;
  std::optional<int64_t> frames;
  CLI::App* top_command = add_shared("top", "Watch a shared pool's workers, queue and clients");
  add_time(*top_command, "-d,--delay", "The time between frames; 1 by default", delay);
  top_command->add_option("-n,--frames", frames, "Exit after this many")
      ->type_name("N")
      ->check(CLI::Range(1, INT32_MAX).description(""));

  CLI::App* reload_command =
      add_shared("reload", "Replace a shared pool's workers, a few at a time");
  CLI::App* stop_command = add_shared("stop", "Cancel a shared pool's tasks, and end its server");

  ConfigQuery query;
  CLI::App* config_command =
      app.add_subcommand("config", "Say where the library and its headers are");
  config_command->add_flag("--library", query.library, "The path of the library");
  config_command->add_flag("--include", query.include, "The directory of the headers");
  config_command->add_flag("--cflags", query.cflags, "Flags for a C compiler");
  config_command->add_flag("--libs", query.libs, "Flags for a linker");

  std::string topic;
  CLI::App* help_command = app.add_subcommand("help", "Show the flags of a command");
  help_command->add_option("command", topic);

  try {
    std::ranges::reverse(arguments);  // as CLI11 takes them
    app.parse(std::move(arguments));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsage;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kUsage;
  }
  if (*help_command) return help(app, topic);
  if (*config_command) return config(query);
  if (const char* name = std::getenv("POLYPOOL_SHARED"); name && *name)
    pool.emplace("--shared", name);
  work.pool_options = spelled_for_library(pool);
  work.task_options = spelled_for_library(task);
  work.is_serial = task.contains("--key");
  work.function = task.value("--name", "");
  work.grace_seconds = grace_of(task);
  if (settings.files.empty()) settings.files = {"-"};
  if (*run_command) return run(work, arg, parts_of(task));
  if (*map_command) return map(work, settings);

  if (!pool.contains("--shared")) throw Failure(TP_INVALID, "name the pool with --shared NAME");
  if (*stats_command) return stats(pool["--shared"], form);
  if (*top_command) return top(pool["--shared"], delay, frames);
  if (*reload_command) return reload(pool["--shared"]);
  if (*stop_command) return stop(pool["--shared"]);
  if (!sizing.empty()) {
    json given = json::parse(sizing);
    given["shared"] = pool["--shared"];
    work.pool_options = given.dump();
  }
  return serve(work.pool_options, detach, linger);
}

int dispatch_and_report(int argc, char** argv) {
  try {
    return dispatch(os::front::begin_command(argc, argv));
  } catch (const Failure& failure) {
    return report(failure);
  } catch (const std::exception& error) {
    std::cerr << "polypool: " << error.what() << '\n';
    return kTaskFailed;
  }
}

}  // namespace
}  // namespace polypool::cli

int main(int argc, char** argv) {
  const int status = polypool::cli::dispatch_and_report(argc, argv);
  polypool::cli::interrupts::pass_on();
  return status;
}
