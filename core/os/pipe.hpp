// Catching what a process prints.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "os/fd.hpp"

namespace polypool::os {

struct Pipe {
  Pipe();
  Fd reader;  // never blocks
  Fd writer;
};

// What the pipe holds now, which may be nothing. No value once it is empty and has no writer left.
std::optional<std::string> read_pipe(int reader);

// Points this process's stdout and stderr at two pipes, and back.
class Diversion {
 public:
  explicit Diversion(std::array<Fd, 2> writers);

  void begin();
  void end();

 private:
  std::array<Fd, 2> writers_;
  std::array<Fd, 2> usual_;
};

}  // namespace polypool::os
