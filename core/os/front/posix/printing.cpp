#include "os/front/printing.hpp"

#include <sys/types.h>

#include <array>

namespace polypool::os::front {
namespace {

struct Outlet {
  int32_t descriptor;
  Print print;
};

template <typename Result, typename Size>
Result write_to(void* cookie, const char* data, Size size) {
  const auto* outlet = static_cast<Outlet*>(cookie);
  outlet->print(outlet->descriptor, data, size);
  return static_cast<Result>(size);
}

FILE* open_stream(Outlet* outlet) {
#ifdef __APPLE__
  return funopen(outlet, nullptr, write_to<int, int>, nullptr, nullptr);
#else
  return fopencookie(outlet, "w", {nullptr, write_to<ssize_t, size_t>, nullptr, nullptr});
#endif
}

// False in musl, whose standard streams are constants.
bool replace([[maybe_unused]] int32_t descriptor, [[maybe_unused]] FILE* stream) {
#if defined(__GLIBC__) || defined(__APPLE__)
  FILE*& standard = descriptor == 1 ? stdout : stderr;
  standard = stream;
  return true;
#else
  return false;
#endif
}

}  // namespace

void print_by_line() { setvbuf(stdout, nullptr, _IOLBF, BUFSIZ); }

FILE* divert_stream(FILE* stream, int32_t descriptor, Print print) {
  static std::array<Outlet, 2> outlets;
  Outlet& outlet = outlets.at(descriptor - 1);
  outlet = {descriptor, print};
  FILE* diverted = open_stream(&outlet);
  if (!diverted) return nullptr;
  fflush(stream);
  // The library flushes stdout after each task, and knows of no other stream.
  const bool is_stdout = replace(descriptor, diverted) && descriptor == 1;
  setvbuf(diverted, nullptr, is_stdout ? _IOLBF : _IONBF, BUFSIZ);
  return diverted;
}

}  // namespace polypool::os::front
