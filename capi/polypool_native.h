/* A function in a shared library as a task. The library includes this, and links nothing of ours:
 *
 *   void polypool_main(tp_call* call) { call->return_json(call, call->json); }
 *
 * The option `name` picks another function. Two more are optional: polypool_setup, which gets the
 * pool's `worker_data` before the first task, and polypool_teardown, at a worker's orderly exit. */
#ifndef POLYPOOL_NATIVE_H
#define POLYPOOL_NATIVE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Bytes, or the elements of a typed array, which are aligned for their type. */
typedef struct tp_buffer {
  void* data;
  uint64_t size;    /* in bytes */
  int32_t writable; /* 1 in a writable shared value; any other is only to read */
} tp_buffer;

/* It and all that it gives last until the function returns. What it takes is copied. One thread at
 * a time uses it. Later releases add members only at its end. */
typedef struct tp_call tp_call;
struct tp_call {
  /* The argument. Bytes stand in it as {"$buffer": INDEX}, and a typed array also has a "type" and
   * a "shape" there. A shared value stands as itself, and its buffers are mapped, not copied. */
  const char* json;
  const tp_buffer* buffers;
  uint64_t buffer_count;

  /* The first of these three decides the outcome. With none, the result is null. */
  void (*return_json)(tp_call* call, const char* json);
  void (*return_bytes)(tp_call* call, const void* data, uint64_t size);
  void (*fail)(tp_call* call, const char* message);

  /* 1 once the task was cancelled or timed out. Cheap enough for a busy loop. */
  int32_t (*cancelled)(tp_call* call);
  /* Sends an item of a stream, and waits while its reader is behind. After 0, return. */
  int32_t (*emit)(tp_call* call, const char* json);
  void (*progress)(tp_call* call, const char* json);
  /* The task's `context` as a JSON object, and the number that events know the task by. */
  const char* (*context)(tp_call* call);
  uint64_t (*id)(tp_call* call);
};

#ifdef __cplusplus
}
#endif
#endif
