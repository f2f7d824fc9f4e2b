// polypool_worker.h. A tp_worker is a Desk by another name.
#include <polypool_worker.h>

#include <cstring>

#include "handles.hpp"
#include "pool/errand.hpp"
#include "worker/joining.hpp"
#include "worker/sources.hpp"

using namespace polypool;
using namespace polypool::capi;
using worker::Desk;

namespace {

Desk& desk_of(tp_worker* handle) { return require(reinterpret_cast<Desk*>(handle), "worker"); }

tp_worker* as_worker(Desk& desk) { return reinterpret_cast<tp_worker*>(&desk); }

struct PackedJob {
  uint32_t job, entry, size;
  uint8_t flags, format;
  uint16_t zero;
};

struct PackedStep {
  uint32_t job, entry, size;
  uint8_t format, has_argument;
  uint16_t zero;
  uint64_t address;
};

bool has_job(int32_t step) {
  return step == TP_STEP_CALL || step == TP_STEP_STREAM || step == TP_STEP_LOAD ||
         step == TP_STEP_PRELOAD;
}

int32_t take_step(tp_worker* worker, int64_t timeout_ms, Desk::Claim& claim) {
  const int32_t step =
      or_else<int32_t>(TP_STEP_EXIT, [&] { return desk_of(worker).step(timeout_ms); });
  if (has_job(step)) claim = desk_of(worker).claim();
  return step;
}

}  // namespace

tp_status tp_worker_open(uint64_t ticket, tp_worker** worker, tp_error** error) {
  return guarded(error, [&] {
    tp_worker*& out = output(worker, "worker");
    out = as_worker(ticket == 0 ? worker::join_as_process() : worker::join_as_thread(ticket));
  });
}

tp_status tp_queue_errand(tp_queue* queue, uint64_t tag, tp_worker** worker, tp_error** error) {
  return guarded(error, [&] {
    tp_worker*& out = output(worker, "worker");
    pool_of(queue);
    out = as_worker(*new Errand(queue->pool, queue->inbox, tag));
  });
}

void tp_errand_free(tp_worker* worker) {
  const auto* errand = dynamic_cast<Errand*>(reinterpret_cast<Desk*>(worker));
  if (errand && !errand->forked()) delete errand;
}

void tp_worker_config(tp_worker* worker, const void** data, uint64_t* size) {
  store(data, worker ? desk_of(worker).config().data() : nullptr);
  store(size, worker ? desk_of(worker).config().size() : 0);
}

int64_t tp_worker_value_limit(tp_worker* worker) {
  return worker ? desk_of(worker).value_limit() : 0;
}

int32_t tp_worker_concurrency(tp_worker* worker) {
  return worker ? desk_of(worker).concurrency() : 0;
}

tp_status tp_worker_descriptor(tp_worker* worker, int32_t* descriptor, tp_error** error) {
  return guarded(error, [&] {
    require(descriptor, "descriptor") = -1;
    *descriptor = os::Fd::copy_of(desk_of(worker).socket()).release();
  });
}

int32_t tp_worker_step(tp_worker* worker, int64_t timeout_ms, int32_t* job, int32_t* entry,
                       int32_t* format, const void** data, uint64_t* size) {
  Desk::Claim claim;
  const int32_t step = take_step(worker, timeout_ms, claim);
  store(job, claim.job);
  store(entry, claim.entry);
  store(format, claim.format);
  store_bytes(data, size, claim.argument);
  return step;
}

int32_t tp_worker_step_pack(tp_worker* worker, int64_t timeout_ms, void* buffer,
                            uint64_t capacity) {
  if (!buffer || capacity < sizeof(PackedStep)) return TP_STEP_EXIT;
  Desk::Claim claim;
  const int32_t step = take_step(worker, timeout_ms, claim);
  const std::string_view argument = claim.argument;
  const bool fits = argument.size() <= capacity - sizeof(PackedStep);
  const PackedStep packed{.job = claim.job,
                          .entry = claim.entry,
                          .size = static_cast<uint32_t>(argument.size()),
                          .format = claim.format,
                          .has_argument = fits,
                          .zero = 0,
                          .address = reinterpret_cast<uintptr_t>(argument.data())};
  std::memcpy(buffer, &packed, sizeof packed);
  if (fits) argument.copy(static_cast<char*>(buffer) + sizeof packed, argument.size());
  return step;
}

void tp_job_loaded(tp_worker* worker, int32_t job) {
  guarded(nullptr, [&] { desk_of(worker).loaded(job); });
}

tp_status tp_worker_draft(tp_worker* worker, tp_draft** draft, tp_error** error) {
  return guarded(error, [&] {
    tp_draft*& out = output(draft, "draft");
    out = new tp_draft{{Draft(desk_of(worker).heap(), desk_of(worker).value_limit())}};
  });
}

tp_status tp_job_post(tp_worker* worker, int32_t job, int32_t type, tp_draft* draft, int32_t format,
                      const void* data, uint64_t size, tp_error** error) {
  return guarded(error, [&] {
    const SpentDraft spent(draft);
    const Desk::Value value{format, bytes(data, size), draft ? &draft->draft : nullptr};
    Desk& desk = desk_of(worker);
    type == TP_EVENT_RESULT ? desk.finish(job, TP_OK, value) : desk.send(job, type, value);
  });
}

void tp_job_raise(tp_worker* worker, int32_t job, const tp_error* failure) {
  if (guarded(nullptr, [&] { desk_of(worker).raise(job, require(record_of(failure), "failure")); }))
    tp_job_fail(worker, job, TP_SCRIPT_ERROR, "the script's error cannot be sent");
}

tp_status tp_worker_share(tp_worker* worker, uint64_t id, tp_share** share, tp_error** error) {
  return guarded(error, [&] {
    tp_share*& out = output(share, "share");
    std::shared_ptr<Segment> segment = desk_of(worker).share(id);
    if (!segment)
      throw Error(TP_BAD_VALUE, "the task was not given the shared value that it refers to");
    out = new tp_share{std::make_shared<Share>(std::move(segment)), nullptr, json_for_share(id)};
  });
}

uint64_t tp_worker_forgotten(tp_worker* worker) {
  return or_else<uint64_t>(0, [&] { return desk_of(worker).forgotten_share(); });
}

void tp_worker_interrupt_with(tp_worker* worker, int32_t signal) {
  guarded(nullptr, [&] { desk_of(worker).interrupt_with(signal); });
}

int32_t tp_worker_next(tp_worker* worker, int64_t timeout_ms) {
  return or_else<int32_t>(TP_NEXT_EXIT, [&] { return desk_of(worker).next(timeout_ms); });
}

void tp_worker_job(tp_worker* worker, int32_t* job, int32_t* entry, int32_t* flags, int32_t* format,
                   const void** data, uint64_t* size) {
  const Desk::Claim claim = worker ? desk_of(worker).claim() : Desk::Claim();
  store(job, claim.job);
  store(entry, claim.entry);
  store(flags, claim.flags);
  store(format, claim.format);
  store_bytes(data, size, claim.argument);
}

int32_t tp_worker_pack(tp_worker* worker, void* buffer, uint64_t capacity) {
  if (!worker || !buffer || capacity < sizeof(PackedJob)) return 0;
  const Desk::Claim& claim = desk_of(worker).claim();
  const PackedJob packed{claim.job,   claim.entry,  static_cast<uint32_t>(claim.argument.size()),
                         claim.flags, claim.format, 0};
  std::memcpy(buffer, &packed, sizeof packed);
  if (packed.size > capacity - sizeof packed) return 0;
  os::copy_to_fresh_memory(static_cast<char*>(buffer) + sizeof packed, claim.argument);
  return 1;
}

const char* tp_worker_script(tp_worker* worker, int32_t entry) {
  const Desk::Entry* found = worker ? desk_of(worker).entry(entry) : nullptr;
  return found ? found->path.c_str() : nullptr;
}

const char* tp_worker_function(tp_worker* worker, int32_t entry) {
  const Desk::Entry* found = worker ? desk_of(worker).entry(entry) : nullptr;
  return found && found->name ? found->name->c_str() : nullptr;
}

void tp_job_begin(tp_worker* worker, int32_t job) {
  guarded(nullptr, [&] { desk_of(worker).begin(job); });
}

int32_t tp_job_cancelled(tp_worker* worker, int32_t job) {
  return worker && desk_of(worker).cancelled(job);
}

tp_status tp_job_wait_room(tp_worker* worker, int32_t job, int64_t timeout_ms) {
  return guarded(nullptr, [&] { return desk_of(worker).wait_room(job, timeout_ms); });
}

uint64_t tp_job_id(tp_worker* worker, int32_t job) {
  return or_else<uint64_t>(0, [&] { return desk_of(worker).id_of(job); });
}

void tp_job_context(tp_worker* worker, int32_t job, const void** data, uint64_t* size) {
  store_bytes(data, size, worker ? desk_of(worker).context_of(job) : std::string_view());
}

int32_t tp_job_wants(tp_worker* worker, int32_t job, int32_t type) {
  return or_else(false,
                 [&] { return !desk_of(worker).forked() && desk_of(worker).wants(job, type); });
}

tp_status tp_job_send(tp_worker* worker, int32_t job, int32_t type, int32_t format,
                      const void* data, uint64_t size, tp_error** error) {
  return guarded(error, [&] { desk_of(worker).send(job, type, {format, bytes(data, size)}); });
}

void tp_job_finish(tp_worker* worker, int32_t job, tp_status status, int32_t format,
                   const void* data, uint64_t size) {
  if (!data && size > 0) return tp_job_fail(worker, job, TP_BAD_VALUE, "data is NULL");
  guarded(nullptr, [&] { desk_of(worker).finish(job, status, {format, bytes(data, size)}); });
}

void tp_job_fail(tp_worker* worker, int32_t job, tp_status status, const char* message) {
  const tp_status failed = status == TP_OK ? TP_SCRIPT_ERROR : status;
  guarded(nullptr, [&] {
    desk_of(worker).finish(
        job, failed, {TP_FORMAT_MSGPACK, failure(failed, text_or_empty(message)).data.bytes()});
  });
}

void tp_worker_last_words(tp_worker* worker, const void* data, uint64_t size) {
  guarded(nullptr, [&] { desk_of(worker).last_words(bytes(data, size)); });
}

void tp_worker_print(int32_t descriptor, const void* data, uint64_t size) {
  guarded(nullptr, [&] { os::write_whole(descriptor, bytes(data, size)); });
}

void tp_job_print(tp_worker* worker, int32_t job, int32_t descriptor, const void* data,
                  uint64_t size) {
  guarded(nullptr, [&] { desk_of(worker).print(job, descriptor, bytes(data, size)); });
}

void tp_note_source(const char* path) {
  guarded(nullptr, [&] { worker::note_source(&require(path, "path")); });
}
