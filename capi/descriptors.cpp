// Waiting for a descriptor, in ways that work on every system.
#include "handles.hpp"
#include "os/relay.hpp"

using namespace polypool;
using namespace polypool::capi;

int32_t tp_descriptor_wait(int32_t descriptor, int64_t timeout_ms) {
  return or_else(0, [&] {
    const Nanos deadline = after(os::now(), from_timeout_ms(timeout_ms));
    return descriptor >= 0 && os::wait_readable(descriptor, deadline) ? 1 : 0;
  });
}

int32_t tp_descriptor_clear(int32_t descriptor) {
  return or_else(0, [&] { return os::clear_relayed(descriptor) ? 1 : 0; });
}

void tp_descriptor_close(int32_t descriptor) {
  if (descriptor >= 0) os::close_relayed(descriptor);
}

tp_status tp_descriptor_socket(int32_t descriptor, int64_t* socket, tp_error** error) {
  return guarded(error, [&] {
    require(socket, "socket") = -1;
    *socket = os::relay_to_socket(descriptor);
  });
}

tp_status tp_descriptor_pipe(int32_t descriptor, char* name, uint64_t capacity, tp_error** error) {
  return guarded(error, [&] {
    constexpr uint64_t kLongestName = 64;
    require(name, "name");
    if (capacity < kLongestName) throw Error(TP_INVALID, "a pipe's name needs room for 64 bytes");
    const size_t size = os::relay_to_pipe(descriptor).copy(name, capacity - 1);
    name[size] = '\0';
  });
}
