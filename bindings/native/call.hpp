// One call of a library's function.
#pragma once

#include <optional>

#include "argument.hpp"

namespace polypool::native {

using Function = void (*)(tp_call*);

struct Job {
  tp_worker* worker;
  tp_draft* draft;
  int32_t number;
};

// The outcome waits until the function has returned: up to then it is timed, and reads its
// argument.
class Call : tp_call {
 public:
  Call(const Job& job, const Argument& argument);
  Call(const Call&) = delete;
  ~Call() { tp_draft_clear(job_.draft); }

  // Throws if the function fails.
  void run(Function function);
  void post_result();

 private:
  static Call& of(tp_call* call) { return *static_cast<Call*>(call); }

  // No exception may pass through the library's frames.
  template <typename Body>
  bool attempt(const Body& body);
  void keep_result(int32_t format, std::string_view head, const void* data, uint64_t size);
  void keep_bytes(const void* data, uint64_t size);
  bool send(int32_t type, const char* text);
  const char* read_context();

  Job job_;
  std::optional<int32_t> result_format_;
  std::optional<Failure> failure_;
  std::string context_;
};

}  // namespace polypool::native
