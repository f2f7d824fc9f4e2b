#include "shared/guest.hpp"

#include <cstring>

#include "batch/list.hpp"
#include "options/table.hpp"
#include "os/files.hpp"
#include "shared/dial.hpp"
#include "value/msgpack.hpp"
#include "value/size.hpp"

namespace polypool::shared {
namespace {

using channel::Corrupt;
using channel::Header;

// With this much unread, a client gets no progress messages, and its tasks and next frames wait.
constexpr size_t kMostBacklog = 16 << 20;
// So that one client's flood does not delay the others.
constexpr int kFramesInTurn = 256;

Outcome yes_if(bool condition) { return {condition ? TP_OK : TP_PENDING, TP_FORMAT_MSGPACK, {}}; }

void require_list(std::string_view list, size_t items, int64_t limit) {
  for (; items > 0; --items) {
    const batch::Item item = batch::take(list);
    if (item.format == TP_FORMAT_JSON) throw Error(TP_INVALID, "an item has a wrong format");
    require_size("arg", item.bytes.size(), limit);
  }
  if (!list.empty()) throw Error(TP_INVALID, "a list of values is too long");
}

}  // namespace

Guest::Guest(House& house, uint64_t id, os::Fd socket)
    : house_(house), id_(id), socket_(std::move(socket)) {
  const os::Peer peer = os::peer_of(socket_.get());
  if (!peer.is_own_user) throw Error(TP_INVALID, "a client belongs to another user");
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
  // A client of protocol 1 that gets no answer starts a server of its own.
  if (theirs.version != 1) os::send_parcel(socket(), ours.bytes());
  if (theirs.version != ours.version || parcel.fds.size() != 3)
    throw Corrupt("a client speaks another protocol");
  bell_ = std::move(parcel.fds[2]);
  wire_.emplace(
      channel::Channel::Side::Far,
      channel::Ends{std::move(parcel.fds[0]), std::move(socket_), std::move(parcel.fds[1])},
      bell_.get(), house_.pool.heap(), house_.alarm);
}

void Guest::hold_while_behind() {
  const bool is_behind = wire_->backlog() > kMostBacklog;
  if (std::exchange(is_behind_, is_behind) != is_behind && client_)
    house_.pool.hold(*client_, is_behind);
}

bool Guest::serve() {
  if (!wire_) return false;
  int handled = 0;
  wire_->poll();
  const bool has_pushed = wire_->push();
  const bool was_behind = is_behind_;
  hold_while_behind();
  for (; handled < kFramesInTurn && !is_behind_; ++handled) {
    const Header* header = wire_->peek();
    if (!header) break;
    handle(*header);
    wire_->consume();
  }
  if (handled > 0) wire_->stop_listening();
  // A change in being behind changes what it must listen for, so the server must not sleep yet.
  return wire_->push() || has_pushed || handled > 0 || was_behind != is_behind_;
}

void Guest::listen() {
  if (wire_) wire_->listen((is_behind_ ? channel::kRoom : channel::kFrames) | wire_->wants());
}

Nanos Guest::keep_time(Nanos now) {
  if (welcomed_) return wire_->keep_time(now);
  if (now >= arrived_ + kPatience) throw Corrupt("a client said nothing");
  return arrived_ + kPatience;
}

uint64_t Guest::tag_of(uint64_t number) const {
  if (number == kReadyNumber || number >> kNumberBits != 0)
    throw Corrupt("a task has a wrong number");
  return id_ << kNumberBits | number;
}

void Guest::handle(const Header& header) {
  local::LocalPool& pool = house_.pool;
  Inbox& inbox = house_.inbox;
  const auto bytes = [&] { return std::string(wire_->take_payload().bytes()); };
  if ((header.type == Hello::kType) == welcomed_)
    throw Corrupt("a client must say hello once, and first");
  switch (header.type) {
    case Hello::kType: return welcome(bytes());
    case Define::kType: return define(header.as<Define>(), bytes());
    case Terms::kType: return note_terms(header.as<Terms>(), bytes());
    case Attach::kType: return attach(header.as<Attach>().segment);
    case Submit::kType: return submit(header.as<Submit>());
    case Cancel::kType: {
      const auto cancel = header.as<Cancel>();
      const bool has_ended = pool.cancel(inbox, tag_of(cancel.number), cancel.even_if_running);
      return reply(cancel.request, yes_if(has_ended));
    }
    case HasStarted::kType: {
      const auto question = header.as<HasStarted>();
      return reply(question.request, yes_if(pool.started(inbox, tag_of(question.number))));
    }
    case Consumed::kType: {
      const auto consumed = header.as<Consumed>();
      return pool.acknowledge(inbox, tag_of(consumed.number), consumed.count);
    }
    case Context::kType: return note_context(bytes());
    case Await::kType: return await(header.as<Await>());
    case Listen::kType:
      if (client_) pool.listen(inbox, header.as<Listen>().topics, ready_tag(), client_);
      return;
    case Stats::kType: {
      const auto question = header.as<Stats>();
      const std::string report = house_.statistics(question.interval ? client_ : nullptr);
      return reply(question.request, {TP_OK, TP_FORMAT_JSON, report});
    }
    case Ping::kType: return reply(header.as<Ping>().request, yes_if(true));
    case Stop::kType: return pool.close(0ns);
    default: throw Corrupt("a frame has an unknown type");
  }
}

void Guest::welcome(const std::string& introduction) {
  welcomed_ = true;
  try {
    if (!introduction.empty()) {
      const auto [options, environment, directory, identity, mask, interpreters] =
          unpack_value(introduction)->as<Introduction>();
      Hosts hosts;
      for (const auto& [language, host] : interpreters)
        hosts[language] = {host.first, host.second, ""};
      Profile profile(options, {environment, directory, hosts, mask & 0777, identity});
      if (profile.options().threads) throw Error(TP_INVALID, "a shared pool has no threads");
      client_ =
          &house_.pool.add_client(std::move(profile), pid_ == 0 ? 0 : os::process_group_of(pid_));
      house_.pool.watch(house_.inbox, Milestone::Ready, ready_tag(), client_);
    }
    wire_->send(Welcome{TP_OK}, house_.welcome);
  } catch (const Error& error) {
    wire_->send(Welcome{static_cast<uint8_t>(error.status)}, failure(error).data);
  }
}

void Guest::define(const Define& frame, const std::string& definition) {
  const auto [path, options, origin] = unpack_value(definition)->as<Definition>();
  if (!client_ && frame.entry < kEntries) {
    // Its welcome says why, and it has sent on without waiting for that.
    scripts_[frame.entry] = Error(TP_DISCONNECTED, "the server has refused this client");
    return;
  }
  if (frame.entry >= kEntries || !os::is_absolute(path))
    throw Corrupt("a script is wrongly defined");
  try {
    scripts_[frame.entry] = Brief::of(house_.pool.prepare_for(*client_, path, options, origin));
  } catch (const Error& error) {
    scripts_[frame.entry] = error;
  }
}

void Guest::note_terms(const Terms& frame, const std::string& bytes) {
  Terms::Limits limits{};
  const bool is_whole =
      bytes.copy(reinterpret_cast<char*>(&limits), sizeof limits) == sizeof limits;
  if (!is_whole || std::min({limits.timeout, limits.queue_timeout, limits.grace}) < 0 ||
      frame.retries < 0 || frame.retries > options::kMostRetries) {
    throw Corrupt("a task has wrong terms");
  }
  terms_ = {std::nullopt,
            frame.priority,
            frame.retries,
            Nanos(limits.timeout),
            Nanos(limits.queue_timeout),
            Nanos(limits.grace)};
  if (frame.has_key) terms_->key = bytes.substr(sizeof limits);
}

void Guest::note_context(std::string packed) {
  if (packed.size() > TP_MAX_CONTEXT_SIZE) throw Corrupt("a task's context is too large");
  context_ = std::make_shared<const std::string>(std::move(packed));
}

void Guest::await(const Await& frame) {
  if (!client_ && !frame.reloads) throw Corrupt("a visitor waits for room");
  const Milestone milestone = frame.reloads ? Milestone::Reloaded : Milestone::Room;
  house_.pool.watch(house_.inbox, milestone, tag_of(frame.number), client_);
}

void Guest::attach(uint64_t segment) {
  std::shared_ptr<Segment> share;
  try {
    share = wire_->segment(segment);
  } catch (const Error& error) {
    obstacle_ = error;
    return;
  }
  if (!share) throw Corrupt("a task refers to a shared value that is not there");
  share->charge_to(house_.pool.ledger());
  shares_.push_back(std::move(share));
}

Submission Guest::take_submission(const Submit& frame) {
  const auto terms = std::exchange(terms_, std::nullopt);
  options::Context context = std::exchange(context_, nullptr);
  Segments shares = std::exchange(shares_, {});
  const auto obstacle = std::exchange(obstacle_, std::nullopt);
  Payload argument = wire_->take_payload();
  const auto& defined = scripts_.at(frame.entry);
  if (const Error* error = obstacle ? &*obstacle : std::get_if<Error>(&defined))
    throw Error(*error);

  std::shared_ptr<const Brief> brief = std::get<0>(defined);
  if (terms || context || !shares.empty()) {
    auto amended = std::make_shared<Brief>(*brief);
    if (terms) terms->apply_to(amended->rules);
    if (context) amended->context = std::move(context);
    amended->shares = std::move(shares);
    brief = std::move(amended);
  }
  const int64_t limit = house_.pool.sizing().max_value_size;
  if (frame.items == 0) {
    require_size("arg", argument.size(), limit);
  } else if (argument.block() || frame.items > batch::kMostItems || !can_be_batched(*brief)) {
    throw Error(TP_INVALID, "these items cannot be a batch");
  } else {
    require_list(argument.bytes(), frame.items, limit);
  }
  return {std::move(brief), std::move(argument), frame.format, frame.items};
}

void Guest::submit(const Submit& frame) {
  const uint64_t tag = tag_of(frame.number);
  if (!scripts_.contains(frame.entry) || frame.format == TP_FORMAT_JSON)
    throw Corrupt("a task has no script, or a wrong format");
  try {
    Submission submission = take_submission(frame);
    house_.inbox.language = frame.caller_can_run ? submission.brief->script->language : "";
    const tp_status verdict =
        house_.pool.submit(house_.inbox, tag, std::move(submission), Manner::Submit);
    if (verdict == TP_PENDING) forward({tag, kEventWaiting, {}});
    reply(frame.request, yes_if(verdict == TP_OK));
  } catch (const Corrupt&) {
    throw;
  } catch (const std::exception&) {
    Outcome refusal = failure(current_error());
    frame.request != 0 ? reply(frame.request, std::move(refusal))
                       : forward({tag, TP_EVENT_RESULT, std::move(refusal)});
  }
}

void Guest::reply(uint64_t request, Outcome outcome) {
  if (request == 0) return;
  wire_->send(Reply{request, static_cast<uint8_t>(outcome.status)}, std::move(outcome.data));
}

void Guest::forward(Event event) {
  const bool can_be_lost = event.type == TP_EVENT_PROGRESS || event.type == TP_EVENT_WORKER_START ||
                           event.type == TP_EVENT_WORKER_EXIT;
  if (can_be_lost && wire_->backlog() > kMostBacklog) return;
  const auto send = [&](Outcome outcome) {
    const News news{.number = event.tag & ((uint64_t{1} << kNumberBits) - 1),
                    .position = static_cast<uint16_t>(event.position),
                    .count = event.count,
                    .type = event.type,
                    .status = static_cast<uint8_t>(outcome.status),
                    .format = outcome.format};
    wire_->send(news, std::move(outcome.data));
  };
  try {
    send(std::move(event.outcome));
  } catch (const Error& error) {
    send(failure(error));
  }
}

}  // namespace polypool::shared
