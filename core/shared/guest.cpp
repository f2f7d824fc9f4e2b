#include "shared/guest.hpp"

#include <cstring>

#include "os/files.hpp"
#include "shared/dial.hpp"
#include "value/msgpack.hpp"

namespace polypool::shared {
namespace {

using channel::Corrupt;
using channel::Header;

// With this much unread, a client gets no progress messages, and its next frames wait.
constexpr size_t kMostBacklog = 16 << 20;
// So that one client's flood does not delay the others.
constexpr int kFramesInTurn = 256;

Outcome yes_if(bool condition) { return {condition ? TP_OK : TP_PENDING, TP_FORMAT_MSGPACK, {}}; }

}  // namespace

Guest::Guest(House& house, uint64_t id, os::Fd socket)
    : house_(house), id_(id), socket_(std::move(socket)) {
  const os::Peer peer = os::peer_of(socket_.get());
  if (peer.uid != os::own_user()) throw Error(TP_INVALID, "a client belongs to another user");
  pid_ = peer.pid;
  if (pid_ != 0) process_ = os::watch_process(pid_);  // 0: in another pid namespace
}

Guest::~Guest() {
  if (client_) house_.pool.remove_client(*client_);
}

bool Guest::read_socket() {
  if (wire_) return os::silence(socket());
  auto parcel = os::receive_parcel(socket(), sizeof(Greeting));
  if (parcel && parcel->bytes.empty()) return false;
  if (parcel) greet(std::move(*parcel));
  return true;
}

void Guest::greet(os::Parcel parcel) {
  const Greeting ours;
  Greeting theirs{0, 0};
  std::memcpy(&theirs, parcel.bytes.data(), parcel.bytes.size());
  if (theirs.magic != ours.magic) throw Corrupt("a client did not greet");
  os::send_parcel(socket(), ours.bytes());
  if (theirs.version != ours.version || parcel.fds.size() != 2)
    throw Corrupt("a client speaks another protocol");
  bell_ = std::move(parcel.fds[1]);
  wire_.emplace(channel::Channel::Side::Far, std::move(parcel.fds[0]), std::move(socket_),
                bell_.get());
}

bool Guest::is_behind() const { return wire_->backlog() > kMostBacklog; }

bool Guest::serve() {
  if (!wire_) return false;
  int handled = 0;
  wire_->poll();
  for (; handled < kFramesInTurn && !is_behind(); ++handled) {
    const Header* header = wire_->peek();
    if (!header) break;
    handle(*header);
    wire_->consume();
  }
  if (handled > 0) wire_->stop_listening();
  return wire_->push() || handled > 0;
}

void Guest::listen() {
  if (wire_) wire_->listen((is_behind() ? 0U : channel::kFrames) | wire_->wants());
}

Nanos Guest::keep_time(Nanos now) {
  if (welcomed_) return wire_->trim_if_idle(now);
  if (now >= arrived_ + kPatience) throw Corrupt("a client said nothing");
  return arrived_ + kPatience;
}

uint64_t Guest::tag_of(const Header& header) const {
  if (header.first == kReadyNumber || header.first >> kNumberBits != 0)
    throw Corrupt("a task has a wrong number");
  return id_ << kNumberBits | header.first;
}

void Guest::handle(const Header& header) {
  local::LocalPool& pool = house_.pool;
  if ((header.type == kHello) == welcomed_)
    throw Corrupt("a client must say hello once, and first");
  switch (header.type) {
    case kHello: return welcome(std::string(wire_->payload()));
    case kDefine: return define(header, std::string(wire_->payload()));
    case kSubmit: return submit(header);
    case kCancel:
      return reply(
          header, yes_if(pool.cancel(house_.inbox, tag_of(header), header.flags & kEvenIfRunning)));
    case kStarted: return reply(header, yes_if(pool.started(house_.inbox, tag_of(header))));
    case kConsumed:
      return pool.acknowledge(house_.inbox, tag_of(header), static_cast<int32_t>(header.seat));
    case kStats: return reply(header, {TP_OK, TP_FORMAT_JSON, house_.statistics()});
    case kStop: return pool.close(0ns);
    default: throw Corrupt("a frame has an unknown type");
  }
}

void Guest::welcome(const std::string& hello) {
  welcomed_ = true;
  try {
    if (!hello.empty()) {
      auto [options, environment, directory, hosts] = unpack_value(hello)->as<Hello>();
      Profile profile(options, {std::move(environment), std::move(directory), std::move(hosts)});
      if (profile.options().threads) throw Error(TP_INVALID, "a shared pool has no threads");
      client_ =
          &house_.pool.add_client(std::move(profile), pid_ == 0 ? 0 : os::process_group_of(pid_));
      house_.pool.watch(house_.inbox, Milestone::Ready, id_ << kNumberBits | kReadyNumber, client_);
    }
    wire_->send({.type = kWelcome}, house_.welcome);
  } catch (const Error& error) {
    wire_->send({.type = kWelcome, .status = static_cast<uint8_t>(error.status)},
                failure(error).data);
  }
}

void Guest::define(const Header& header, const std::string& text) {
  if (!client_ || header.entry >= kEntries || header.first > text.size() ||
      !text.starts_with('/')) {
    throw Corrupt("a script is wrongly defined");
  }
  try {
    scripts_[header.entry] =
        house_.pool.prepare_for(*client_, text.substr(0, header.first), text.substr(header.first));
  } catch (const Error& error) {
    scripts_[header.entry] = error;
  }
}

void Guest::submit(const Header& header) {
  const uint64_t tag = tag_of(header);
  const auto defined = scripts_.find(header.entry);
  if (defined == scripts_.end() || header.format == TP_FORMAT_JSON)
    throw Corrupt("a task has no script, or a wrong format");
  try {
    if (const Error* error = std::get_if<Error>(&defined->second)) throw Error(*error);
    const auto& script = std::get<0>(defined->second);
    house_.inbox.language = header.flags & kCallerCanRun ? script->language : "";
    const tp_status verdict =
        house_.pool.submit(house_.inbox, script, tag, header.format, wire_->payload());
    if (verdict == TP_PENDING) forward({tag, kEventWaiting, {}});
    reply(header, yes_if(verdict == TP_OK));
  } catch (const std::exception&) {
    Outcome refusal = failure(current_error());
    header.second != 0 ? reply(header, std::move(refusal))
                       : forward({tag, TP_EVENT_RESULT, std::move(refusal)});
  }
}

void Guest::reply(const Header& request, Outcome outcome) {
  if (request.second == 0) return;
  wire_->send(
      {.type = kReply, .status = static_cast<uint8_t>(outcome.status), .second = request.second},
      std::move(outcome.data));
}

void Guest::forward(Event event) {
  if (event.type == TP_EVENT_PROGRESS && is_behind()) return;
  const auto send = [&](Outcome outcome) {
    wire_->send({.type = kEvent,
                 .format = outcome.format,
                 .status = static_cast<uint8_t>(outcome.status),
                 .flags = event.type,
                 .first = event.tag & ((uint64_t{1} << kNumberBits) - 1)},
                std::move(outcome.data));
  };
  try {
    send(std::move(event.outcome));
  } catch (const Error& error) {
    send(failure(error));
  }
}

}  // namespace polypool::shared
