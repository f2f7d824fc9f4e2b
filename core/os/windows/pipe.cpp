#include "os/pipe.hpp"

#include <cstdio>

#include "os/windows/named_pipe.hpp"

namespace polypool::os {
namespace {

// A process may have several C runtimes, each with descriptors of its own.
void point_stream_at(HMODULE runtime, int stream, const Fd& target) {
  function_in<int(void*)>(runtime, "fflush")(nullptr);
  const int copy = function_in<int(HANDLE, int)>(runtime, "_open_osfhandle")(
      as_native(Fd::copy_of(target.get()).release()), 0);
  function_in<int(int, int)>(runtime, "_dup2")(copy, stream);
  function_in<int(int)>(runtime, "_close")(copy);
  SetStdHandle(stream == kStdout ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE,
               function_in<void*(int)>(runtime, "_get_osfhandle")(stream));
}

void point_streams_at(const std::array<Fd, 2>& targets) {
  for (const wchar_t* name : {L"msvcrt.dll", L"ucrtbase.dll"}) {
    const HMODULE runtime = GetModuleHandleW(name);
    if (!runtime) continue;
    point_stream_at(runtime, kStdout, targets[0]);
    point_stream_at(runtime, kStderr, targets[1]);
  }
}

}  // namespace

// Programs expect a write to their stdout to block.
Pipe::Pipe() {
  const std::string name = new_pipe_name();
  reader = create_pipe_instance(name, true);
  writer = open_pipe_end(name, 0);
  if (!writer) throw windows_error("cannot create a pipe");
}

std::optional<std::string> read_pipe(int reader) {
  DWORD waiting = 0;
  if (!PeekNamedPipe(as_native(reader), nullptr, 0, nullptr, &waiting, nullptr))
    return std::nullopt;
  std::string bytes(waiting, '\0');
  bytes.resize(read_now(reader, bytes).value_or(0));
  return bytes;
}

Diversion::Diversion(std::array<Fd, 2> writers)
    : writers_(std::move(writers)), usual_{Fd::copy_of(kStdout), Fd::copy_of(kStderr)} {
  // Or the last lines before a crash would stay in C's buffer, which cannot go by lines.
  setvbuf(stdout, nullptr, _IONBF, 0);
  // All runtimes began with these two handles, so none may close them.
  for (const int stream : {kStdout, kStderr}) {
    SetHandleInformation(as_native(stream), HANDLE_FLAG_PROTECT_FROM_CLOSE,
                         HANDLE_FLAG_PROTECT_FROM_CLOSE);
  }
}

void Diversion::begin() { point_streams_at(writers_); }

void Diversion::end() { point_streams_at(usual_); }

}  // namespace polypool::os
