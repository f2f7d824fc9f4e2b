// A pipe carries only a handle's number. On its way the handle itself lies in the process that
// made the pipe, so what a worker has sent outlives the worker.
#include <algorithm>
#include <array>
#include <cstring>

#include "os/socket.hpp"
#include "os/windows/named_pipe.hpp"

namespace polypool::os {
namespace {

// Of one size, so that a read never takes a part of the next.
struct Envelope {
  std::span<char> all() { return {reinterpret_cast<char*>(this), sizeof *this}; }
  std::span<const int32_t> handles() const {
    return {numbers.data(), std::min<size_t>(count, numbers.size())};
  }

  uint32_t count = 0;
  uint32_t size = 0;
  std::array<int32_t, 6> numbers{};
  std::array<char, 32> bytes{};
};

// Empty if that process has ended.
Fd open_depot(int pipe) {
  ULONG pid = 0;
  if (!GetNamedPipeServerProcessId(as_native(pipe), &pid)) return {};
  const HANDLE process = OpenProcess(PROCESS_DUP_HANDLE, FALSE, pid);
  if (!process) return {};
  Fd depot = own(process, "");
  // If its end of the pipe is open even now, the number has not passed to another process.
  if (pid == GetCurrentProcessId() || !wait_hang_up(pipe, 0ns)) return depot;
  return {};
}

std::vector<Fd> collect(const Fd& depot, const Envelope& envelope) {
  std::vector<Fd> fds;
  for (const int32_t number : envelope.handles()) {
    HANDLE handle = nullptr;
    if (DuplicateHandle(as_native(depot), LongToHandle(number), GetCurrentProcess(), &handle, 0,
                        FALSE, DUPLICATE_SAME_ACCESS | DUPLICATE_CLOSE_SOURCE))
      fds.push_back(own(handle, ""));
  }
  return fds;
}

// Closes the handles that nobody has come for.
struct Unclaimed : Attachment {
  Unclaimed(int near_end, Fd far_end) : near_end(near_end), far_end(std::move(far_end)) {}
  ~Unclaimed() override {
    for (const int end : {near_end, far_end.get()}) {
      while (receive_descriptor(end)) {
      }
    }
  }

  int near_end;
  Fd far_end;
};

}  // namespace

bool send_parcel(int socket, std::string_view bytes, std::span<const int> fds) {
  Envelope envelope;
  envelope.size = bytes.copy(envelope.bytes.data(), envelope.bytes.size());
  const Fd depot = fds.empty() ? Fd() : open_depot(socket);
  for (const int fd : fds) {
    HANDLE handle = nullptr;
    if (!DuplicateHandle(GetCurrentProcess(), as_native(fd), as_native(depot), &handle, 0, FALSE,
                         DUPLICATE_SAME_ACCESS))
      break;
    envelope.numbers.at(envelope.count++) = HandleToLong(handle);
  }
  const bool is_whole = envelope.count == fds.size() && envelope.size == bytes.size();
  if (is_whole && write_now(socket, {envelope.all().data(), sizeof envelope}) == sizeof envelope)
    return true;
  collect(depot, envelope);
  return false;
}

std::optional<Parcel> receive_parcel(int socket, size_t size) {
  Envelope envelope;
  const auto received = read_now(socket, envelope.all());
  if (received == 0) return std::nullopt;
  if (received != sizeof envelope) return Parcel{};
  const std::string_view room(envelope.bytes.data(), envelope.bytes.size());
  Parcel parcel{std::string(room.substr(0, std::min<size_t>(envelope.size, size))), {}};
  if (envelope.count > 0) parcel.fds = collect(open_depot(socket), envelope);
  return parcel;
}

std::pair<Fd, Fd> create_courier() {
  Bell ends;
  attach(ends.near_end.get(),
         std::make_shared<Unclaimed>(ends.near_end.get(), Fd::copy_of(ends.far_end.get())));
  return {std::move(ends.near_end), std::move(ends.far_end)};
}

bool send_descriptor(int courier, uint64_t number, int fd) {
  return send_parcel(courier, {reinterpret_cast<const char*>(&number), sizeof number}, {&fd, 1});
}

std::optional<std::pair<uint64_t, Fd>> receive_descriptor(int courier) {
  uint64_t number = 0;
  auto parcel = receive_parcel(courier, sizeof number);
  if (!parcel || parcel->fds.empty()) return std::nullopt;
  std::memcpy(&number, parcel->bytes.data(), parcel->bytes.size());
  return std::pair{number, std::move(parcel->fds[0])};
}

}  // namespace polypool::os
