// A process that forks children for another, which adopts each as a Process.
//
// Each child has a line to that other process. The child sends its number there, and once it
// has ended, the nursery answers a ring with how. The nursery reaps it only once the line has
// closed, so that its number cannot belong to another group before then.
#pragma once

#include <list>
#include <map>

#include "os/fd.hpp"
#include "os/system.hpp"

namespace polypool::os {

class Nursery {
 public:
  // These descriptors stay open, so that no other file takes their numbers, but no program gets
  // them.
  static void reserve_descriptors(int first, int last);

  // Tends the children until one of the two is readable. True if that is `requests`.
  bool wait(int requests, int stop);

  // After a fork, in the parent.
  void keep(Pid child, Fd line);
  // After a fork, in the child, which gets each descriptor under its key. It ends here if nobody
  // wants it any more.
  void leave(Fd line, const std::map<int, Fd>& descriptors);

 private:
  struct Child {
    Pid pid;
    Fd line;
  };

  std::list<Child> children_;
};

}  // namespace polypool::os
