// A task as a pool holds it.
#pragma once

#include "payload/payload.hpp"
#include "pool/profile.hpp"

namespace polypool {

struct Inbox;
struct Job;
struct Series;
namespace batch {
class Map;
}

// All of a task but its argument. Most tasks have their script's own.
struct Brief {
  static std::shared_ptr<const Brief> of(std::shared_ptr<const Script> script) {
    const options::TaskOptions& options = script->options;
    return std::make_shared<Brief>(Brief{options.rules, std::move(script), options.context});
  }

  sched::Rules rules;
  std::shared_ptr<const Script> script;
  options::Context context;
  Segments shares{};
  bool has_terms = false;  // its rules are not the script's
};

// A key takes its items one at a time, and printed lines do not say which item they are from.
inline bool can_be_batched(const Brief& brief) {
  const options::TaskOptions& options = brief.script->options;
  return !brief.rules.key && !brief.rules.streams && !options.output && !options.broadcast;
}

// A task that is ready to be submitted.
struct Submission {
  std::shared_ptr<const Brief> brief;
  Payload argument;
  uint8_t format = 0;
  uint16_t items = 0;  // unless 0, the argument is a list of that many
};

// What a job has for being part of a series.
struct Piece
    : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
  Piece(Job& job, Series& series, uint64_t position, bool is_list)
      : job(job), series(series), position(position), is_list(is_list) {}

  Job& job;
  Series& series;     // for as long as the job has its inbox
  uint64_t position;  // of its first unfinished item
  bool is_list;
  uint16_t done = 0;           // items at the front of the list that its worker has finished
  uint32_t serial = 0;         // while it is on a worker as a batch
  std::vector<bool> reported;  // in a shared pool's client, where outcomes come in any order
};

// The jobs under one tag: those of a map, or in a server the pieces of one batch.
struct Series {
  using Pieces = boost::intrusive::list<Piece, boost::intrusive::constant_time_size<false>>;

  Pieces pieces;
  int64_t open_items = 0;
  batch::Map* map = nullptr;
};

// How a submit is refused.
enum class Manner : uint8_t {
  Submit,  // always by its call, and `caller_run` is a refusal
  Post,    // `caller_run` makes an errand, and an event loop is not kept waiting for a verdict
};

struct Job : sched::Task {
  const Script& script() const { return *brief->script; }
  bool is_list() const { return piece && piece->is_list; }
  // As its caller sees it. Its parts are bound tasks.
  bool is_broadcast() const { return script().options.broadcast && !bound; }

  // The small fields come first, where they fill the task's padding.
  uint8_t format = 0;
  uint16_t seat = 0;
  uint8_t unacknowledged = 0;  // stream items
  Manner manner : 1 = Manner::Submit;
  bool waits_for_room : 1 = false;
  bool is_errand : 1 = false;
  std::shared_ptr<const Brief> brief;
  Inbox* inbox = nullptr;  // null once it has ended, or was detached
  uint64_t tag = 0;
  Payload argument;
  std::unique_ptr<Piece> piece;
  uint64_t frame = 0;  // its position
};

}  // namespace polypool
