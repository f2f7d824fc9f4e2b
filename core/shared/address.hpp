#pragma once

#include <string>

#include "channel/layout.hpp"
#include "os/fd.hpp"

namespace polypool::shared {

// Where a shared pool's files are: in a directory that only this user can enter. Each version of
// the protocol has its own server, so that old and new clients can run side by side.
struct Address {
  // Throws for a bad name, or a directory that others could reach.
  explicit Address(std::string name);

  std::string socket() const { return plain_stem() + version() + ".sock"; }
  std::string lock() const { return plain_stem() + version() + ".lock"; }
  std::string log() const { return plain_stem() + ".log"; }
  // These belong to a server of protocol 1, if there is one. Otherwise the socket is a second name
  // for ours, for whoever watches that file.
  std::string plain_socket() const { return plain_stem() + ".sock"; }
  std::string plain_lock() const { return plain_stem() + ".lock"; }
  // For messages.
  std::string title() const { return "the shared pool \"" + name + '"'; }

  void make_directory() const;
  // A connection to this user's server, or nothing.
  os::Fd knock() const;

  std::string name;
  std::string directory;
  std::string spare_socket;  // no file, so nobody can delete it; empty if there is none

 private:
  std::string plain_stem() const { return directory + '/' + name; }
  static std::string version() { return '@' + std::to_string(channel::kProtocolVersion); }
};

}  // namespace polypool::shared
