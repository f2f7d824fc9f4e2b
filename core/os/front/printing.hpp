// C's streams in a worker.
#pragma once

#include <cstdint>
#include <cstdio>

namespace polypool::os::front {

// So that a crash takes no whole line of stdout with it.
void print_by_line();

using Print = void (*)(int32_t descriptor, const void* data, uint64_t size);

// A stream that hands what is written for `descriptor`, 1 or 2, to `print`, no later than at a
// line's end. Where the C library allows it, this becomes stdout or stderr. Where it has no such
// streams, the result is `stream` itself. Null if memory has run out.
FILE* divert_stream(FILE* stream, int32_t descriptor, Print print);

}  // namespace polypool::os::front
