// Tasks in a shared library: cc -shared -fPIC $(pkg-config --cflags polypool) image.c -o
// libimage.so
#include <polypool_native.h>
#include <stdio.h>
#include <stdlib.h>

// Bytes in, bytes out.
void invert(tp_call* call) {
  if (call->buffer_count != 1) {
    call->fail(call, "invert takes bytes");
    return;
  }
  const tp_buffer image = call->buffers[0];
  unsigned char* inverted = malloc(image.size + 1);
  if (!inverted) {
    call->fail(call, "out of memory");
    return;
  }
  for (uint64_t i = 0; i < image.size; ++i) inverted[i] = ~((const unsigned char*)image.data)[i];
  call->return_bytes(call, inverted, image.size);
  free(inverted);
}

// Bytes in, JSON out. It reads a shared image where that lies.
void brightness(tp_call* call) {
  if (call->buffer_count != 1 || call->buffers[0].size == 0) {
    call->fail(call, "brightness takes some bytes");
    return;
  }
  const tp_buffer image = call->buffers[0];
  uint64_t sum = 0;
  for (uint64_t i = 0; i < image.size; ++i) sum += ((const unsigned char*)image.data)[i];
  char json[32];
  snprintf(json, sizeof json, "%u", (unsigned)(sum / image.size));
  call->return_json(call, json);
}
