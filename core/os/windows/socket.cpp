#include "os/socket.hpp"

#include <winternl.h>

#include <array>

#include "os/windows/named_pipe.hpp"
#include "os/windows/owner.hpp"

namespace polypool::os {
namespace {

// Its descriptor is an event, as each client takes the waiting pipe with it.
struct Listener : Attachment {
  Listener(int event, std::string pipe_name) : event(event), name(std::move(pipe_name)) {
    offer(std::make_unique<Vacancy>(name, true));
  }

  void offer(std::unique_ptr<Vacancy> next) {
    trigger.reset();
    ResetEvent(as_native(event));
    vacancy = std::move(next);
    vacancy->await_client();
    trigger.emplace(vacancy->arrival.ended(), [this] { SetEvent(as_native(event)); });
  }

  int event;
  std::string name;
  std::unique_ptr<Vacancy> vacancy;
  std::optional<Trigger> trigger;
};

// PeekNamedPipe tells only once the pipe is empty.
bool is_connected(int socket) {
  constexpr ULONG kConnected = 3;
  IO_STATUS_BLOCK status{};
  FILE_PIPE_LOCAL_INFORMATION pipe{};
  NtQueryInformationFile(as_native(socket), &status, &pipe, sizeof pipe, FilePipeLocalInformation);
  return pipe.NamedPipeState == kConnected;
}

}  // namespace

Bell::Bell() {
  const std::string name = new_pipe_name();
  near_end = create_pipe_instance(name, true);
  far_end = open_pipe_end(name);
  if (!far_end) throw windows_error("cannot create a pipe");
}

// A pipe too full for one more byte is readable already.
void ring(int socket) { write_now(socket, "!"); }

bool silence(int socket) {
  std::array<char, 512> rings;
  return read_now(socket, rings).has_value();
}

// Only a server's end can do this. Nothing holds a copy of a client's, so closing that is enough.
void hang_up(int socket) { DisconnectNamedPipe(as_native(socket)); }

// Nothing announces a hang-up alone.
bool wait_hang_up(int socket, Nanos time) {
  const Nanos deadline = now() + time;
  while (is_connected(socket)) {
    if (now() >= deadline) return false;
    Sleep(1);
  }
  return true;
}

// Any user may take any name of a pipe. So it is random, and the private file at `path` tells it.
Fd listen_at(const std::string& path) {
  Fd event = create_event();
  const std::string name = new_pipe_name();
  attach(event.get(), std::make_shared<Listener>(event.get(), name));
  const Fd file = open_shared_file(path, GENERIC_WRITE, CREATE_NEW);
  if (!file) throw windows_error("cannot listen at " + path);
  write_all(file.get(), name);
  return event;
}

Fd connect_to(const std::string& path) {
  constexpr DWORD kPatienceMs = 2000;
  const Fd file = open_shared_file(path, GENERIC_READ, OPEN_EXISTING);
  const std::string name = read_tail(file.get(), 64);
  if (!name.starts_with(R"(\\.\pipe\)")) return {};
  do {
    if (Fd pipe = open_pipe_end(name)) return pipe;
    if (GetLastError() == ERROR_ACCESS_DENIED) throw windows_error("cannot connect to " + path);
  } while (GetLastError() != ERROR_FILE_NOT_FOUND && WaitNamedPipeA(name.c_str(), kPatienceMs));
  return {};
}

Fd accept_from(int fd) {
  Listener& listener = static_cast<Listener&>(*attachment_of(fd));
  if (!is_set(listener.vacancy->arrival.ended())) return {};
  auto next = std::make_unique<Vacancy>(listener.name, false);
  listener.vacancy->arrival.settle();
  Fd pipe = std::move(listener.vacancy->pipe);
  listener.offer(std::move(next));
  return pipe;
}

// Nobody but its owner can open one of our pipes, so that answers for both ends.
Peer peer_of(int socket) {
  const HANDLE pipe = as_native(socket);
  DWORD flags = 0;
  GetNamedPipeInfo(pipe, &flags, nullptr, nullptr, nullptr);
  ULONG pid = 0;
  if (flags & PIPE_SERVER_END) {
    GetNamedPipeClientProcessId(pipe, &pid);
  } else {
    GetNamedPipeServerProcessId(pipe, &pid);
  }
  return {static_cast<Pid>(pid), is_owned_by_this_user(pipe)};
}

}  // namespace polypool::os
