#include "os/relay.hpp"

#include <winsock2.h>

#include <array>

#include "os/socket.hpp"
#include "os/thread.hpp"
#include "os/windows/named_pipe.hpp"

namespace polypool::os {
namespace {

// Where a relay's signs go.
struct Outlet {
  virtual ~Outlet() = default;
  // Null, or an event that is set once somebody listens.
  virtual HANDLE open() { return nullptr; }
  virtual void sign() = 0;
};

class Relay : public Attachment {
 public:
  Relay(int fd, std::unique_ptr<Outlet> outlet)
      : outlet_(std::move(outlet)), thread_([this, fd] { run(fd); }) {}
  ~Relay() override { SetEvent(as_native(stopped_)); }

  void go_on() { SetEvent(as_native(cleared_)); }

 private:
  void run(int fd) {
    const HANDLE listened_to = outlet_->open();
    if (listened_to && !await(listened_to)) return;
    while (await(Readiness(as_native(fd)).event())) {
      ResetEvent(as_native(cleared_));
      outlet_->sign();
      if (!await(as_native(cleared_))) return;
    }
  }

  // False if the relay is stopped first.
  bool await(HANDLE event) const {
    const std::array events{as_native(stopped_), event};
    return WaitForMultipleObjects(2, events.data(), FALSE, INFINITE) == WAIT_OBJECT_0 + 1;
  }

  std::unique_ptr<Outlet> outlet_;
  Fd stopped_ = create_event();
  Fd cleared_ = create_event();
  Thread thread_;
};

struct PipeOutlet : Outlet {
  explicit PipeOutlet(const std::string& name) : vacancy(name, true) {}
  HANDLE open() override {
    vacancy.await_client();
    return vacancy.arrival.ended();
  }
  void sign() override { ring(vacancy.pipe.get()); }

  Vacancy vacancy;
};

struct LoopbackSocket : Outlet {
  LoopbackSocket()
      : socket(WSASocketW(AF_INET, SOCK_STREAM, 0, nullptr, 0,
                          WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT)) {}
  explicit LoopbackSocket(SOCKET accepted) : socket(accepted) {}
  LoopbackSocket(const LoopbackSocket&) = delete;
  ~LoopbackSocket() override { closesocket(socket); }
  void sign() override { send(socket, "!", 1, 0); }

  SOCKET socket;
};

sockaddr* as_address(sockaddr_in& address) { return reinterpret_cast<sockaddr*>(&address); }

void require_socket(bool worked) {
  if (!worked) throw windows_error("cannot create a socket", WSAGetLastError());
}

sockaddr_in address_of(SOCKET socket, decltype(getsockname) which) {
  sockaddr_in address{};
  int size = sizeof address;
  require_socket(which(socket, as_address(address), &size) == 0);
  return address;
}

// Windows has no socketpair. Gives the other end of `ours`.
SOCKET connect_to_self(SOCKET ours) {
  const LoopbackSocket listener;
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  require_socket(bind(listener.socket, as_address(address), sizeof address) == 0);
  require_socket(listen(listener.socket, SOMAXCONN) == 0);
  address = address_of(listener.socket, getsockname);
  require_socket(connect(ours, as_address(address), sizeof address) == 0);
  for (;;) {  // a stranger may have come first
    LoopbackSocket theirs(accept(listener.socket, nullptr, nullptr));
    if (address_of(theirs.socket, getpeername).sin_port == address_of(ours, getsockname).sin_port)
      return std::exchange(theirs.socket, INVALID_SOCKET);
  }
}

}  // namespace

int64_t relay_to_socket(int fd) {
  WSADATA unused;
  WSAStartup(MAKEWORD(2, 2), &unused);
  auto ours = std::make_unique<LoopbackSocket>();
  LoopbackSocket theirs(connect_to_self(ours->socket));
  const char yes = 1;
  setsockopt(ours->socket, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  attach(fd, std::make_shared<Relay>(fd, std::move(ours)));
  return static_cast<int64_t>(std::exchange(theirs.socket, INVALID_SOCKET));
}

std::string relay_to_pipe(int fd) {
  std::string name = new_pipe_name();
  attach(fd, std::make_shared<Relay>(fd, std::make_unique<PipeOutlet>(name)));
  return name;
}

bool clear_relayed(int fd) {
  const bool is_open = silence(fd);
  if (const auto relay = std::dynamic_pointer_cast<Relay>(attachment_of(fd))) relay->go_on();
  return is_open;
}

void close_relayed(int fd) { const Fd closed(fd, ""); }

}  // namespace polypool::os
