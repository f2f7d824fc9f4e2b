// A template's own side: what stands behind a tp_template.
#pragma once

#include "os/nursery.hpp"

namespace polypool::worker {

class Mold {
 public:
  // From the descriptors that this process was started with.
  Mold();

  const std::string& config() const { return config_; }
  // False when it is time to exit.
  bool wait_for_request();
  // With what fork has returned.
  void forked(os::Pid pid);

 private:
  std::string config_;
  os::Nursery nursery_;
  std::vector<os::Fd> request_;
};

}  // namespace polypool::worker
