// Named pipes of bytes, both ways, that only this user can open and only on this machine.
#pragma once

#include <span>

#include "os/windows/handles.hpp"

namespace polypool::os {

// One that nobody can guess.
std::string new_pipe_name();

// The server's end, which takes one client.
Fd create_pipe_instance(const std::string& name, bool is_first);
// The client's end. Empty if it fails.
Fd open_pipe_end(const std::string& name, DWORD flags = FILE_FLAG_OVERLAPPED);

// Neither blocks. They give the bytes moved, or nothing once the other end has hung up.
std::optional<size_t> read_now(int pipe, std::span<char> buffer);
std::optional<size_t> write_now(int pipe, std::string_view data);

// A server's end while it waits for its client.
struct Vacancy {
  Vacancy(const std::string& name, bool is_first)
      : pipe(create_pipe_instance(name, is_first)), arrival(as_native(pipe)) {}

  // The wait ends with the thread that calls this.
  void await_client() { arrival.began(ConnectNamedPipe(as_native(pipe), &arrival.overlapped)); }

  Fd pipe;
  Operation arrival;
};

}  // namespace polypool::os
