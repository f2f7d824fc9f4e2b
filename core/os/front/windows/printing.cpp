#include "os/front/printing.hpp"

namespace polypool::os::front {

// The C runtime has no line buffering.
void print_by_line() { setvbuf(stdout, nullptr, _IONBF, 0); }

// Nor has it streams of one's own. And this one may belong to another C runtime than ours.
FILE* divert_stream(FILE* stream, int32_t /*descriptor*/, Print /*print*/) { return stream; }

}  // namespace polypool::os::front
