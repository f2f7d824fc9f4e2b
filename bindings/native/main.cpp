// The runner of shared libraries, whose functions are as polypool_native.h says.
#include <cstdio>
#include <ranges>

#include "library.hpp"
#include "os/front/printing.hpp"

namespace polypool::native {
namespace {

std::string_view config_of(tp_worker* worker) {
  const void* data = nullptr;
  uint64_t size = 0;
  tp_worker_config(worker, &data, &size);
  return {static_cast<const char*>(data), size};
}

class Runner {
 public:
  explicit Runner(tp_worker* worker)
      : job_{worker, nullptr, 0},
        config_(config_of(worker)),
        tracks_sources_(!setting("tracks_sources").is_nil()),
        shares_(worker) {
    checked(tp_worker_draft, worker, &job_.draft);
  }

  // False once the worker is to exit.
  bool take_step() {
    int32_t entry = 0;
    const void* data = nullptr;
    uint64_t size = 0;
    const int32_t step =
        tp_worker_step(job_.worker, -1, &job_.number, &entry, nullptr, &data, &size);
    try {
      switch (step) {
        case TP_STEP_PRELOAD:
        case TP_STEP_LOAD: load(entry, step == TP_STEP_LOAD); break;
        case TP_STEP_CALL:
        case TP_STEP_STREAM: call(entry, {static_cast<const char*>(data), size}); break;
        case TP_STEP_FORGET: shares_.drop_forgotten(); break;
        default: break;
      }
    } catch (const Failure& failure) {
      fail(failure);
    } catch (const codec::Unfit& unfit) {
      fail({TP_BAD_VALUE, "arg" + unfit.message()});
    }
    return step != TP_STEP_EXIT;
  }

  void tear_down() {
    for (const Function hook : teardowns_ | std::views::reverse) {
      try {
        run_hook(hook, msgpack::object());
      } catch (const Failure& failure) {
        fprintf(stderr, "polypool_teardown: %s\n", failure.message.c_str());
      }
    }
  }

 private:
  // Nil if it was not given.
  msgpack::object setting(std::string_view name) const {
    for (const auto& [key, value] : codec::entries(config_.root)) {
      if (key.as<std::string_view>() == name) return value;
    }
    return {};
  }

  void run_hook(Function hook, const msgpack::object& value) {
    const Argument argument(value, shares_);
    Call(job_, argument).run(hook);
  }

  const Library& library_at(const std::string& path) {
    if (const auto found = libraries_.find(path); found != libraries_.end()) return found->second;
    const Library library(path);
    if (const Function setup = library.find("polypool_setup"))
      run_hook(setup, setting("worker_data"));
    if (const Function teardown = library.find("polypool_teardown")) teardowns_.push_back(teardown);
    return libraries_.emplace(path, library).first->second;
  }

  void load(int32_t entry, bool needs_function) {
    const Library& library = library_at(tp_worker_script(job_.worker, entry));
    if (needs_function) {
      const char* given = tp_worker_function(job_.worker, entry);
      const std::string name = given ? given : "polypool_main";
      functions_[entry] = library.find(name.c_str());
      if (!functions_[entry])
        throw Failure{TP_LOAD_FAILED, "it exports no function \"" + name + "\" with C linkage"};
    }
    if (tracks_sources_) note_sources();
    tp_job_loaded(job_.worker, job_.number);
  }

  void call(int32_t entry, std::string_view value) {
    const Argument argument(codec::Parsed(value).root, shares_);
    Call call(job_, argument);
    call.run(functions_.at(entry));
    if (tracks_sources_) note_sources();
    call.post_result();
  }

  void fail(const Failure& failure) {
    if (tracks_sources_) note_sources();
    const bool is_about_value = failure.status == TP_BAD_VALUE;
    tp_error* error = tp_error_create(is_about_value ? TP_BAD_VALUE : TP_SCRIPT_ERROR);
    tp_error_set(error, TP_PART_MESSAGE, failure.message.data(), failure.message.size());
    tp_job_raise(job_.worker, job_.number, error);
    tp_error_free(error);
  }

  Job job_;
  codec::Parsed config_;
  bool tracks_sources_;
  Shares shares_;
  std::map<std::string, Library> libraries_;
  std::map<int32_t, Function> functions_;  // by entry
  std::vector<Function> teardowns_;
};

}  // namespace
}  // namespace polypool::native

int main() {
  using namespace polypool::native;
  polypool::os::front::print_by_line();
  try {
    tp_worker* worker = nullptr;
    checked(tp_worker_open, 0, &worker);
    // Never destroyed: a library's threads may still read what was shared with it.
    static auto* const runner = new Runner(worker);
    while (runner->take_step()) continue;
    runner->tear_down();
    return 0;
  } catch (const Failure& failure) {
    fprintf(stderr, "polypool: %s\n", failure.message.c_str());
    return 1;
  }
}
