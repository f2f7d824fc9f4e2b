// The path for event loops, batches and bindings.
#include <cstring>

#include "handles.hpp"

using namespace polypool;
using namespace polypool::capi;

namespace {

const Event& event_of(tp_queue* queue, int32_t index) {
  if (index < 0 || index >= std::ssize(require(queue, "queue").batch))
    throw Error(TP_INVALID, "the batch has no such event");
  if (queue->batch[index].outcome.data.block())
    pool_of(queue);  // a forked child has no such memory
  return queue->batch[index];
}

struct PackedEvent {
  uint64_t tag;
  uint32_t size;
  uint8_t type, status, format, zero;
};

}  // namespace

tp_status tp_queue_create(tp_pool* pool, const char* language, tp_queue** queue, tp_error** error) {
  return guarded(error, [&] {
    tp_queue*& out = output(queue, "queue");
    std::unique_ptr<tp_queue, decltype(&tp_queue_free)> made(new tp_queue{pool_of(pool)},
                                                             tp_queue_free);
    made->inbox.language = text_or_empty(language);
    made->pool->enter(made->inbox);
    out = made.release();
  });
}

void tp_queue_free(tp_queue* queue) {
  if (queue && guarded(nullptr, [&] { pool_of(queue).leave(queue->inbox, true); }) == TP_OK)
    delete queue;
}

tp_status tp_queue_submit(tp_queue* queue, tp_script* script, uint64_t tag, int32_t format,
                          const void* data, uint64_t size, tp_error** error) {
  return guarded(error, [&] {
    Pool& pool = pool_of(queue);
    Submission submission =
        pool.compose(brief_for(queue, script), nullptr, format, bytes(data, size));
    return pool.submit(queue->inbox, tag, std::move(submission), Manner::Submit);
  });
}

tp_status tp_queue_post(tp_queue* queue, tp_script* script, uint64_t tag, tp_draft* draft,
                        int32_t format, const void* data, uint64_t size, tp_error** error) {
  return guarded(error, [&] {
    const SpentDraft spent(draft);
    Pool& pool = pool_of(queue);
    Submission submission =
        pool.compose(brief_for(queue, script), spent.get(), format, bytes(data, size));
    return pool.submit(queue->inbox, tag, std::move(submission), Manner::Post);
  });
}

tp_status tp_queue_wait_room(tp_queue* queue, int64_t timeout_ms) {
  return guarded(nullptr, [&] {
    return pool_of(queue).wait_for_room(queue->inbox, from_timeout_ms(timeout_ms)) ? TP_OK
                                                                                   : TP_PENDING;
  });
}

int32_t tp_queue_cancel(tp_queue* queue, uint64_t tag, int32_t mode) {
  return or_else(false,
                 [&] { return pool_of(queue).cancel(queue->inbox, tag, mode == TP_CANCEL_ANY); });
}

int32_t tp_queue_started(tp_queue* queue, uint64_t tag) {
  return or_else(false, [&] { return pool_of(queue).started(queue->inbox, tag); });
}

void tp_queue_ack(tp_queue* queue, uint64_t tag, int32_t count) {
  guarded(nullptr, [&] { pool_of(queue).acknowledge(queue->inbox, tag, count); });
}

tp_status tp_queue_watch(tp_queue* queue, int32_t milestone, uint64_t tag, tp_error** error) {
  return guarded(error, [&] {
    if (milestone != TP_WATCH_READY && milestone != TP_WATCH_CLOSED && milestone != TP_WATCH_ROOM)
      throw Error(TP_INVALID, "unknown milestone");
    pool_of(queue).watch(queue->inbox, static_cast<Milestone>(milestone), tag);
  });
}

tp_status tp_queue_reload(tp_queue* queue, uint64_t tag, tp_error** error) {
  return guarded(error, [&] { pool_of(queue).watch(queue->inbox, Milestone::Reloaded, tag); });
}

tp_status tp_queue_listen(tp_queue* queue, int32_t topics, uint64_t tag, tp_error** error) {
  return guarded(error, [&] {
    if (topics & ~(TP_TOPIC_TASKS | TP_TOPIC_WORKERS)) throw Error(TP_INVALID, "unknown topic");
    pool_of(queue).listen(queue->inbox, topics, tag);
  });
}

tp_status tp_queue_descriptor(tp_queue* queue, int32_t* descriptor, tp_error** error) {
  return guarded(error, [&] {
    require(descriptor, "descriptor") = -1;
    *descriptor = pool_of(queue).descriptor(queue->inbox).release();
  });
}

int32_t tp_queue_drain(tp_queue* queue, int64_t timeout_ms) {
  return or_else(0, [&] {
    pool_of(queue).drain(queue->inbox, timeout_ms, queue->batch);
    return static_cast<int32_t>(queue->batch.size());
  });
}

tp_status tp_queue_event(tp_queue* queue, int32_t index, uint64_t* tag, int32_t* type,
                         tp_status* status, int32_t* format, const void** data, uint64_t* size) {
  return guarded(nullptr, [&] {
    const Event& event = event_of(queue, index);
    store(tag, event.tag);
    store(type, event.type);
    store(status, event.outcome.status);
    store(format, event.outcome.format);
    store_bytes(data, size, event.outcome.data.bytes());
  });
}

void tp_queue_items(tp_queue* queue, int32_t index, uint64_t* position, int32_t* count) {
  store(position, 0);
  store(count, 0);
  guarded(nullptr, [&] {
    store(position, event_of(queue, index).position);
    store(count, event_of(queue, index).count);
  });
}

tp_status tp_queue_status(tp_queue* queue, int32_t index, tp_error** error) {
  return guarded(error, [&] { return report(event_of(queue, index).outcome, error); });
}

int32_t tp_queue_pack(tp_queue* queue, int32_t first, void* buffer, uint64_t capacity) {
  if (!queue || !buffer || first < 0 || queue->pool->forked()) return 0;
  int32_t index = first;
  for (uint64_t used = 0;
       index < std::ssize(queue->batch) && used + sizeof(PackedEvent) <= capacity; ++index) {
    const auto& [tag, type, outcome, position, count] = queue->batch[index];
    const PackedEvent packed{tag,
                             static_cast<uint32_t>(outcome.data.size()),
                             type,
                             static_cast<uint8_t>(outcome.status),
                             outcome.format,
                             0};
    std::memcpy(static_cast<char*>(buffer) + used, &packed, sizeof packed);
    used += sizeof packed;
    if (used + packed.size > capacity) break;
    os::copy_to_fresh_memory(static_cast<char*>(buffer) + used, outcome.data.bytes());
    used += (uint64_t{packed.size} + 7) / 8 * 8;
  }
  return index - first;
}

void tp_queue_thread_ended(tp_queue* queue, uint64_t ticket, const char* reason) {
  guarded(nullptr, [&] { pool_of(queue).thread_ended(ticket, reason ? reason : "ended"); });
}
