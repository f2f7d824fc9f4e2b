// One script over many items.
#include "batch/map.hpp"
#include "handles.hpp"

using namespace polypool;
using namespace polypool::capi;

struct tp_map : batch::Map {
  using Map::Map;
};

namespace {

batch::Map& map_of(tp_map* map) {
  if (require(map, "map").pool().forked()) refuse_forked();
  return *map;
}

}  // namespace

tp_status tp_map_create(tp_queue* queue, tp_script* script, uint64_t tag, tp_draft* draft,
                        int32_t flags, int64_t window, int64_t batch, tp_map** map,
                        tp_error** error) {
  return guarded(error, [&] {
    const SpentDraft spent(draft);
    tp_map*& out = output(map, "map");
    if (window < 0 || batch < 0 || (flags & ~(TP_MAP_UNORDERED | TP_MAP_SETTLE)))
      throw Error(TP_INVALID, "a map has an unknown flag, or a negative window or batch");
    std::shared_ptr<const Brief> brief = brief_for(queue, script);
    if (spent.get()) brief = queue->pool->amend(brief, *spent.get());
    const batch::Map::Settings settings{.ordered = !(flags & TP_MAP_UNORDERED),
                                        .settles = (flags & TP_MAP_SETTLE) != 0,
                                        .window = window,
                                        .batch = batch};
    out = new tp_map(queue->pool, queue->inbox, tag, std::move(brief), settings);
  });
}

int64_t tp_map_room(tp_map* map, int64_t given) {
  return or_else<int64_t>(-1, [&] { return map_of(map).room(std::max<int64_t>(given, 0)); });
}

tp_status tp_map_add(tp_map* map, tp_draft* draft, int32_t format, const void* data, uint64_t size,
                     tp_error** error) {
  return guarded(error, [&] {
    const SpentDraft spent(draft);
    return map_of(map).add(spent.get(), format, bytes(data, size));
  });
}

tp_status tp_map_add_list(tp_map* map, const void* data, uint64_t size, tp_error** error) {
  return guarded(error, [&] {
    batch::Map& target = map_of(map);
    tp_status status = TP_OK;
    for (std::string_view list = bytes(data, size); !list.empty();) {
      const batch::Item item = batch::take(list);
      status = std::max(status, target.add(nullptr, item.format, item.bytes));
    }
    return status;
  });
}

void tp_map_add_failure(tp_map* map, const tp_error* failure) {
  guarded(nullptr, [&] {
    const ErrorRecord& record = require(record_of(failure), "failure");
    const tp_status status = record.status == TP_OK ? TP_BAD_VALUE : record.status;
    map_of(map).add_failure(
        {status, TP_FORMAT_MSGPACK, write_error_record(record, kErrorAllowance)});
  });
}

void tp_map_end(tp_map* map) {
  guarded(nullptr, [&] { map_of(map).end(); });
}

void tp_map_free(tp_map* map, int32_t mode) {
  if (guarded(nullptr, [&] { map_of(map).leave(mode == TP_CANCEL_ANY); }) == TP_OK) delete map;
}
