#pragma once

#include <string>

namespace polypool::shared {

// Where a shared pool's files are: in a directory that only this user can enter.
struct Address {
  // Throws for a bad name, or a directory that others could reach.
  explicit Address(std::string name);

  std::string socket() const { return stem + ".sock"; }
  std::string lock() const { return stem + ".lock"; }
  std::string log() const { return stem + ".log"; }
  // For messages.
  std::string title() const { return "the shared pool \"" + name + '"'; }

  std::string name;
  std::string stem;
};

}  // namespace polypool::shared
