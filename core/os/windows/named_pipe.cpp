#include "os/windows/named_pipe.hpp"

#include "os/system.hpp"
#include "os/windows/owner.hpp"

namespace polypool::os {
namespace {

std::optional<size_t> outcome_of(Operation& operation) {
  const DWORD error = operation.settle();
  if (error == ERROR_OPERATION_ABORTED) return 0;
  return error == ERROR_SUCCESS ? std::optional(operation.bytes_moved()) : std::nullopt;
}

}  // namespace

std::string new_pipe_name() { return R"(\\.\pipe\polypool-)" + std::to_string(random_number()); }

Fd create_pipe_instance(const std::string& name, bool is_first) {
  constexpr DWORD kRoom = 64 << 10;
  const DWORD mode =
      PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | (is_first ? FILE_FLAG_FIRST_PIPE_INSTANCE : 0);
  return own(CreateNamedPipeA(name.c_str(), mode, PIPE_REJECT_REMOTE_CLIENTS,
                              PIPE_UNLIMITED_INSTANCES, kRoom, kRoom, 0, for_this_user_only()),
             "cannot create a pipe");
}

// Its server may learn who we are, but not act as us.
Fd open_pipe_end(const std::string& name, DWORD flags) {
  return open_shared_file(name, GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING,
                          flags | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION);
}

std::optional<size_t> read_now(int pipe, std::span<char> buffer) {
  Operation read(as_native(pipe));
  read.began(ReadFile(as_native(pipe), buffer.data(), one_call_of(buffer.size()), nullptr,
                      &read.overlapped));
  return outcome_of(read);
}

std::optional<size_t> write_now(int pipe, std::string_view data) {
  Operation write(as_native(pipe));
  write.began(WriteFile(as_native(pipe), data.data(), one_call_of(data.size()), nullptr,
                        &write.overlapped));
  return outcome_of(write);
}

}  // namespace polypool::os
