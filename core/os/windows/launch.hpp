// A Command, in the form that CreateProcess takes.
#pragma once

#include "os/process.hpp"

namespace polypool::os {

struct LaunchText {
  explicit LaunchText(Command command);

  std::wstring program;
  std::wstring line;
  std::wstring variables;
  std::wstring directory;  // empty if it is gone
};

}  // namespace polypool::os
