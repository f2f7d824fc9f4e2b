#pragma once

#include <map>

#include "pool/job.hpp"
#include "value/outcome.hpp"

namespace polypool::local {

// Files of code, each with the os::file_stamp that it had when it was loaded.
using Sources = std::map<std::string, uint64_t>;

// What a worker runs before it is ready: it loads a script, or it replays a broadcast.
struct Warmup {
  uint32_t entry;
  Title title;
  std::string path;
  std::optional<std::string> name{};
  bool is_replay = false;
  Payload argument{};
  uint8_t format = 0;
  Segments shares{};
  options::Context context{};
};

using Warmups = std::vector<std::shared_ptr<const Warmup>>;

// A general kind runs any script of its language. A script with a `worker_limit` has a limited
// kind, which is like its general one in all else.
struct Kind : sched::Kind, std::enable_shared_from_this<Kind> {
  Kind& family() { return general ? *general : *this; }
  // A worker hears of each script and function once, and by its number from then on.
  uint32_t entry_for(const Script& script);
  Warmups warmups();
  // Otherwise its runner says which task has printed what.
  bool prints_to_pipes() const { return concurrency == 1 && !launch.thread; }

  Launch launch;
  std::shared_ptr<Kind> general;         // if it is limited
  Warmups replays;                       // oldest first, with those that may yet fail
  std::optional<Outcome> start_failure;  // of the last worker to start

  // Only a general kind's.
  std::map<std::string, std::weak_ptr<Kind>> limited;  // by script
  std::map<std::tuple<std::string, std::optional<std::string>, Title>, uint32_t> entries;
  uint64_t generation = 0;     // the last reload that it has passed
  bool is_superseded = false;  // new clients get another, with newer code
};

}  // namespace polypool::local
