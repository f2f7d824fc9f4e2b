#include "os/socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <tuple>

#include "base/error.hpp"
#include "os/posix/descriptors.hpp"
#include "os/posix/dialect.hpp"
#include "os/posix/kernel.hpp"

namespace polypool::os {
namespace {

constexpr size_t kMaxFds = 5;

struct Address {
  explicit Address(const std::string& path) {
    if (path.size() >= sizeof raw.sun_path) {
      throw Error(TP_INVALID, "the socket's path is too long: " + path);
    }
    raw.sun_family = AF_UNIX;
    path.copy(raw.sun_path, path.size());
  }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&raw); }
  sockaddr_un raw{};
};

struct Message {
  Message(const char* data, size_t size) : part{const_cast<char*>(data), size} {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }
  iovec part;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMaxFds * sizeof(int))> control{};
  msghdr header{};
};

std::pair<Fd, Fd> socket_pair() {
  std::array<int, 2> ends{};
  if (kernel::open_socket_pair(ends) != 0) {
    throw system_error("cannot create a socket");
  }
  return own_both(ends, "cannot create a socket");
}

std::optional<Parcel> receive(int socket, size_t size, int flags) {
  Parcel parcel{std::string(size, '\0'), {}};
  parcel.fds.reserve(kMaxFds + 1);
  Message message(parcel.bytes.data(), size);
  const ssize_t received =
      recvmsg(socket, &message.header, flags | MSG_DONTWAIT | kernel::kCloseOnExecFlag);
  if (received < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
  parcel.bytes.resize(std::max<ssize_t>(received, 0));
  const cmsghdr* rights = received > 0 ? CMSG_FIRSTHDR(&message.header) : nullptr;
  if (rights && rights->cmsg_type == SCM_RIGHTS) {
    const size_t count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
    std::array<int, kMaxFds + 1> fds{};  // padding leaves room for one more
    std::memcpy(fds.data(), CMSG_DATA(rights), count * sizeof(int));
    for (size_t i = 0; i < count; ++i) {
      if (kernel::kCloseOnExecFlag == 0) fcntl(fds[i], F_SETFD, FD_CLOEXEC);
      parcel.fds.emplace_back(fds[i], "cannot receive a descriptor");
    }
  }
  return parcel;
}

}  // namespace

Bell::Bell() { std::tie(near_end, far_end) = socket_pair(); }

// A socket too full for one more byte is readable already.
void ring(int socket) { send(socket, "!", 1, MSG_DONTWAIT | MSG_NOSIGNAL); }

bool silence(int socket) {
  std::array<char, 512> rings;
  const ssize_t size = recv(socket, rings.data(), rings.size(), MSG_DONTWAIT);
  return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

void hang_up(int socket) { shutdown(socket, SHUT_RDWR); }

Fd listen_at(const std::string& path) {
  const Address address(path);
  Fd fd(kernel::open_socket(), "cannot create a socket");
  if (bind(fd.get(), address.get(), sizeof address.raw) != 0 || listen(fd.get(), SOMAXCONN) != 0) {
    throw system_error("cannot listen at " + path);
  }
  return fd;
}

Fd connect_to(const std::string& path) {
  const Address address(path);
  Fd fd(kernel::open_socket(), "cannot create a socket");
  if (connect(fd.get(), address.get(), sizeof address.raw) == 0) return fd;
  if (errno == ENOENT || errno == ECONNREFUSED || errno == EAGAIN) return {};
  throw system_error("cannot connect to " + path);
}

Fd accept_from(int listener) {
  const int fd = kernel::accept_socket(listener);
  if (fd < 0 && (errno == EAGAIN || errno == ECONNABORTED || errno == EINTR)) return {};
  return {fd, "cannot accept a client"};
}

Peer peer_of(int socket) {
  dialect::Credentials peer{};
  if (!dialect::read_peer(socket, peer)) throw system_error("cannot identify a socket's peer");
  return {peer.pid, peer.user == geteuid()};
}

bool send_parcel(int socket, std::string_view bytes, std::span<const int> fds) {
  Message message(bytes.data(), bytes.size());
  if (fds.empty()) {
    message.header.msg_control = nullptr;
    message.header.msg_controllen = 0;
  } else {
    message.header.msg_controllen = CMSG_SPACE(fds.size_bytes());
    cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
    rights->cmsg_len = CMSG_LEN(fds.size_bytes());
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), fds.data(), fds.size_bytes());
  }
  return sendmsg(socket, &message.header, MSG_DONTWAIT | MSG_NOSIGNAL) == std::ssize(bytes);
}

std::optional<Parcel> receive_parcel(int socket, size_t size) { return receive(socket, size, 0); }

std::pair<Fd, Fd> create_courier() { return socket_pair(); }

bool send_descriptor(int courier, uint64_t number, int fd) {
  const std::string_view bytes(reinterpret_cast<const char*>(&number), sizeof number);
  if (send_parcel(courier, bytes, {&fd, 1})) return true;
  const bool is_full = errno == EAGAIN || errno == EMSGSIZE || errno == ENOBUFS;
  // If the other end has gone, that is about to be noticed elsewhere.
  if (is_full || errno == EPIPE || errno == ECONNRESET || errno == ENOTCONN) return false;
  throw system_error("cannot pass on shared memory");
}

std::optional<std::pair<uint64_t, Fd>> receive_descriptor(int courier) {
  constexpr const char* kCannotReceive = "cannot receive shared memory";
  // Taking a parcel without room for its descriptor would lose that.
  const int flags = kernel::kPeeksAtDescriptors ? MSG_PEEK : 0;
  if (flags == 0) {
    if (!wait_readable(courier, 0ns)) return std::nullopt;
    const Fd room(kernel::open_plug(), kCannotReceive);
  }
  uint64_t number = 0;
  auto parcel = receive(courier, sizeof number, flags);
  // A sender that died with parcels unread leaves one error before those that it sent.
  if (parcel && parcel->bytes.empty()) parcel = receive(courier, sizeof number, flags);
  if (!parcel || parcel->bytes.empty()) return std::nullopt;
  if (parcel->fds.empty()) throw system_error(kCannotReceive, EMFILE);
  std::memcpy(&number, parcel->bytes.data(), parcel->bytes.size());
  if (flags == MSG_PEEK) recv(courier, parcel->bytes.data(), sizeof number, MSG_DONTWAIT);
  return std::pair{number, std::move(parcel->fds[0])};
}

}  // namespace polypool::os
