// polypool_worker.h. A tp_worker is a Session by another name.
#include <polypool_worker.h>

#include <cstring>

#include "boundary.hpp"
#include "worker/joining.hpp"

using namespace polypool;
using namespace polypool::capi;
using worker::Session;

namespace {

Session& session_of(tp_worker* handle) {
  return require(reinterpret_cast<Session*>(handle), "worker");
}

struct PackedJob {
  uint32_t job, entry, size;
  uint8_t flags, format;
  uint16_t zero;
};

}  // namespace

tp_status tp_worker_open(uint64_t ticket, tp_worker** worker, tp_error** error) {
  return guarded(error, [&] {
    tp_worker*& out = output(worker, "worker");
    out = reinterpret_cast<tp_worker*>(ticket == 0 ? &worker::join_as_process()
                                                   : &worker::join_as_thread(ticket));
  });
}

void tp_worker_config(tp_worker* worker, const void** data, uint64_t* size) {
  store(data, worker ? session_of(worker).config().data() : nullptr);
  store(size, worker ? session_of(worker).config().size() : 0);
}

int64_t tp_worker_value_limit(tp_worker* worker) {
  return worker ? session_of(worker).value_limit() : 0;
}

int32_t tp_worker_concurrency(tp_worker* worker) {
  return worker ? session_of(worker).concurrency() : 0;
}

tp_status tp_worker_descriptor(tp_worker* worker, int32_t* descriptor, tp_error** error) {
  return guarded(error, [&] {
    require(descriptor, "descriptor") = -1;
    *descriptor = os::Fd::copy_of(session_of(worker).socket()).release();
  });
}

int32_t tp_worker_next(tp_worker* worker, int64_t timeout_ms) {
  return or_else<int32_t>(TP_NEXT_EXIT, [&] { return session_of(worker).next(timeout_ms); });
}

void tp_worker_job(tp_worker* worker, int32_t* job, int32_t* entry, int32_t* flags, int32_t* format,
                   const void** data, uint64_t* size) {
  const Session::Claim claim = worker ? session_of(worker).claim() : Session::Claim();
  store(job, claim.job);
  store(entry, claim.entry);
  store(flags, claim.flags);
  store(format, claim.format);
  store(data, claim.argument.data());  // NOLINT(bugprone-suspicious-stringview-data-usage)
  store(size, claim.argument.size());
}

int32_t tp_worker_pack(tp_worker* worker, void* buffer, uint64_t capacity) {
  if (!worker || !buffer || capacity < sizeof(PackedJob)) return 0;
  const Session::Claim& claim = session_of(worker).claim();
  const PackedJob packed{claim.job,   claim.entry,  static_cast<uint32_t>(claim.argument.size()),
                         claim.flags, claim.format, 0};
  std::memcpy(buffer, &packed, sizeof packed);
  if (packed.size > capacity - sizeof packed) return 0;
  os::expect_write(buffer, packed.size);
  claim.argument.copy(static_cast<char*>(buffer) + sizeof packed, packed.size);
  return 1;
}

const char* tp_worker_script(tp_worker* worker, int32_t entry) {
  const Session::Entry* found = worker ? session_of(worker).entry(entry) : nullptr;
  return found ? found->path.c_str() : nullptr;
}

const char* tp_worker_function(tp_worker* worker, int32_t entry) {
  const Session::Entry* found = worker ? session_of(worker).entry(entry) : nullptr;
  return found && found->name ? found->name->c_str() : nullptr;
}

void tp_job_begin(tp_worker* worker, int32_t job) {
  guarded(nullptr, [&] { session_of(worker).begin(job); });
}

int32_t tp_job_cancelled(tp_worker* worker, int32_t job) {
  return worker && session_of(worker).cancelled(job);
}

tp_status tp_job_wait_room(tp_worker* worker, int32_t job, int64_t timeout_ms) {
  return guarded(nullptr, [&] { return session_of(worker).wait_room(job, timeout_ms); });
}

tp_status tp_job_send(tp_worker* worker, int32_t job, int32_t type, int32_t format,
                      const void* data, uint64_t size, tp_error** error) {
  return guarded(error, [&] { session_of(worker).send(job, type, format, bytes(data, size)); });
}

void tp_job_finish(tp_worker* worker, int32_t job, tp_status status, int32_t format,
                   const void* data, uint64_t size) {
  guarded(nullptr, [&] {
    try {
      session_of(worker).finish(job, status, format, bytes(data, size));
    } catch (const std::exception&) {
      session_of(worker).finish(job, TP_BAD_VALUE, TP_FORMAT_MSGPACK,
                                failure(current_error()).data);
    }
  });
}

void tp_job_fail(tp_worker* worker, int32_t job, tp_status status, const char* message) {
  const tp_status failed = status == TP_OK ? TP_SCRIPT_ERROR : status;
  guarded(nullptr, [&] {
    session_of(worker).finish(job, failed, TP_FORMAT_MSGPACK,
                              failure(failed, text_or_empty(message)).data);
  });
}

void tp_worker_last_words(tp_worker* worker, const void* data, uint64_t size) {
  guarded(nullptr, [&] { session_of(worker).last_words(bytes(data, size)); });
}

void tp_worker_print(int32_t descriptor, const void* data, uint64_t size) {
  guarded(nullptr, [&] { os::write_all(descriptor, bytes(data, size)); });
}
