// One client of a server. Nothing that it sends is trusted: any throw from here drops it, alone.
#pragma once

#include <variant>

#include "local/local_pool.hpp"
#include "shared/protocol.hpp"
#include "shared/wire.hpp"

namespace polypool::shared {

// What the guests of one server have in common.
struct House {
  local::LocalPool& pool;
  Inbox& inbox;  // its tags are a guest's id above a task's number
  std::string welcome;
  std::shared_ptr<Alarm> alarm;  // wakes the server
  std::function<std::string(const local::Client* reader_of_interval)> statistics;
};

class Guest {
 public:
  Guest(House& house, uint64_t id, os::Fd socket);
  Guest(const Guest&) = delete;
  // Cancels its tasks.
  ~Guest();

  int socket() const { return wire_ ? wire_->socket() : socket_.get(); }
  // Readable once its process has ended. A forked child may keep the socket open beyond that.
  int process() const { return process_.get(); }
  os::Pid pid() const { return pid_; }
  bool submits() const { return client_ != nullptr; }
  int64_t tasks() const { return house_.pool.tasks_of(*client_); }
  bool has_all_news() const { return !wire_ || wire_->has_written_all(); }

  // False if it has hung up.
  bool read_socket();
  // Handles its frames and sends ours. True if there were any.
  bool serve();
  void forward(Event event);
  // Asks to be woken. Call serve() once more before sleeping.
  void listen();
  // When to call it again.
  Nanos keep_time(Nanos now);

 private:
  void greet(os::Parcel parcel);
  void handle(const channel::Header& header);
  void welcome(const std::string& introduction);
  void define(const Define& frame, const std::string& definition);
  void note_terms(const Terms& frame, const std::string& bytes);
  void note_context(std::string packed);
  void await(const Await& frame);
  void attach(uint64_t segment);
  void submit(const Submit& frame);
  Submission take_submission(const Submit& frame);
  void reply(uint64_t request, Outcome outcome);
  void hold_while_behind();
  uint64_t tag_of(uint64_t number) const;
  uint64_t ready_tag() const { return id_ << kNumberBits | kReadyNumber; }

  House& house_;
  const uint64_t id_;
  const Nanos arrived_ = os::now();
  os::Fd socket_;  // until the wire has it
  os::Pid pid_;
  os::Fd process_;
  os::Fd bell_;
  std::optional<Wire> wire_;
  bool welcomed_ = false;
  local::Client* client_ = nullptr;
  bool is_behind_ = false;
  std::unordered_map<uint32_t, std::variant<std::shared_ptr<const Brief>, Error>> scripts_;

  // For its next task.
  std::optional<options::Terms> terms_;
  options::Context context_;
  Segments shares_;
  std::optional<Error> obstacle_;
};

}  // namespace polypool::shared
