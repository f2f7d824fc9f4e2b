// From a caller's bytes to a task. Nothing is copied or converted under the pool's lock.
#include <algorithm>

#include "pool/pool.hpp"
#include "value/size.hpp"

namespace polypool {

void Pool::list_share(const std::shared_ptr<Share>& share) {
  const Lock lock = acquire();
  shares_[share->id()] = share;
}

void Pool::strike_share(uint64_t id) {
  const Lock lock = acquire();
  shares_.erase(id);
}

std::shared_ptr<Share> Pool::listed_share(uint64_t id) {
  const Lock lock = acquire();
  const auto found = shares_.find(id);
  if (auto share = found == shares_.end() ? nullptr : found->second.lock()) return share;
  throw Error(TP_INVALID,
              "arg refers to a shared value that is closed, or belongs to another pool");
}

std::shared_ptr<const Brief> Pool::amend(const std::shared_ptr<const Brief>& brief,
                                         const Request& request) {
  if (!request.has_own_options() && request.shares.empty()) return brief;
  auto amended = std::make_shared<Brief>(*brief);
  if (request.terms) {
    request.terms->apply_to(amended->rules);
    amended->has_terms = true;
  }
  if (request.context) amended->context = request.context;
  for (const auto& share : request.shares) {
    if (!share->belongs_to(*ledger_))
      throw Error(TP_INVALID, "the shared value belongs to another pool");
    share->require_readable(brief->script->language);
    amended->shares.push_back(share->segment());
  }
  return amended;
}

Submission Pool::compose(const std::shared_ptr<const Brief>& brief, Request* request,
                         int32_t format, std::string_view data) {
  if (format < 0 || format > UINT8_MAX)
    throw Error(TP_INVALID, "unknown format " + std::to_string(format));
  const size_t drafted = request ? request->draft.size() : 0;
  require_size("arg", drafted + data.size(), sizing().max_value_size);
  std::shared_ptr<const Brief> amended = request ? amend(brief, *request) : brief;
  if (format != TP_FORMAT_JSON) {
    Payload argument = drafted > 0 ? request->draft.finish(data) : heap_->copy(data);
    return {std::move(amended), std::move(argument), static_cast<uint8_t>(format)};
  }

  const Payload whole = drafted > 0 ? request->draft.finish(data) : Payload();
  std::vector<uint64_t> ids;
  const std::string packed = json_with_shares_to_msgpack(drafted > 0 ? whole.bytes() : data, ids);
  Request named{Draft(heap_, 0)};
  for (const uint64_t id : ids) named.shares.push_back(listed_share(id));
  return compose(amended, &named, TP_FORMAT_MSGPACK, packed);
}

}  // namespace polypool
