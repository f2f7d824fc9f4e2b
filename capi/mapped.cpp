// What bindings would otherwise ask the system about their own process.
#include "os/mapped.hpp"

#include "boundary.hpp"

using namespace polypool;
using namespace polypool::capi;

const char* tp_library_first() {
  return or_else<const char*>(nullptr, [] {
    // Never freed, as other threads may outlive this one's exit.
    static const auto* const kFirst = new std::string(os::first_copy_of_library());
    return kFirst->c_str();
  });
}

int32_t tp_is_mapped_from(uint64_t address, const char* path) {
  return or_else(-1, [&] {
    const auto* place = reinterpret_cast<const void*>(address);  // NOLINT(*-no-int-to-ptr)
    const std::optional<bool> answer = os::is_mapped_from(place, text_or_empty(path));
    return answer ? static_cast<int>(*answer) : -1;
  });
}
