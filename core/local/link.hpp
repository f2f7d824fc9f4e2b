// The pool's end of one worker's channel. Nothing that comes from the worker is trusted.
#pragma once

#include "channel/channel.hpp"
#include "local/kind.hpp"
#include "pool/inbox.hpp"
#include "worker/session.hpp"

namespace polypool::local {

class Link {
 public:
  // Writes the frames that come before any task.
  Link(Kind& kind, const options::Sizing& sizing, os::Fd socket);

  channel::Channel& channel() { return channel_; }

  bool offer(Job& job);
  bool take_back(Job& job);
  bool has_claimed(const Job& job) const { return !channel_.on_offer(job.position); }
  // After its result.
  void vacate(Job& job);
  void ask_to_stop(const Job& job);
  void resume_stream(const Job& job, uint16_t count);
  void ask_to_quit();

  // The next frame, checked as far as its header goes. Throws Corrupt.
  const channel::Header* next_frame();
  Job& job_in(const channel::Header& header) const;

 private:
  bool define(uint32_t entry, const std::string& path, const std::optional<std::string>& name);
  void notice();

  channel::Channel channel_;
  int64_t value_limit_;
  std::vector<bool> defined_;
  std::vector<Job*> seats_{nullptr};  // the first is for preloading
  std::vector<uint16_t> free_seats_;
};

}  // namespace polypool::local
