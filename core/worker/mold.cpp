#include "worker/mold.hpp"

#include "os/memory.hpp"
#include "os/process.hpp"
#include "os/socket.hpp"
#include "value/msgpack.hpp"
#include "worker/protocol.hpp"
#include "worker/sources.hpp"

namespace polypool::worker {
namespace {

constexpr std::array<int, 4> kPlacesInWorker = {kMemoryFd, kSocketFd, kCourierFd, os::kStderr};

std::string read_config() {
  try {
    return os::read_at(kTemplateConfigFd, 0, os::sealed_size(kTemplateConfigFd));
  } catch (const Error&) {
    throw Error(TP_INVALID, "this process was not started as a pool's template");
  }
}

}  // namespace

Mold::Mold() : config_(read_config()) {
  const auto config = unpack_value(config_);
  const auto fields = config->as<std::map<std::string, msgpack::object>>();
  for (const auto& path : fields.at("preload").as<std::vector<std::string>>()) note_source(path);
  os::Nursery::reserve_descriptors(kMemoryFd, kStderrFd);
  os::leave_terminal();
}

bool Mold::wait_for_request() {
  while (nursery_.wait(kTemplateRequestsFd, kHostFd)) {
    auto request = os::receive_parcel(kTemplateRequestsFd, 1);
    if (request && request->bytes.empty()) break;
    if (!request || request->fds.size() != kPlacesInWorker.size() + 1) continue;
    request_ = std::move(request->fds);
    os::flush_stdout();
    return true;
  }
  return false;
}

void Mold::forked(os::Pid pid) {
  std::vector<os::Fd> request = std::exchange(request_, {});
  if (pid < 0 || request.empty()) return;
  if (pid > 0) return nursery_.keep(pid, std::move(request.back()));
  std::map<int, os::Fd> descriptors;
  for (size_t index = 0; index < kPlacesInWorker.size(); ++index)
    descriptors[kPlacesInWorker[index]] = std::move(request[index]);
  nursery_.leave(std::move(request.back()), descriptors);
}

}  // namespace polypool::worker
