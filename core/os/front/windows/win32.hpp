#pragma once

#include <io.h>

#include <cstdint>
#include <filesystem>
#include <system_error>

#include "os/windows/win32.hpp"

namespace polypool::os::front {

inline HANDLE handle_of(int descriptor) {
  return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor));
}

inline std::system_error last_error(const char* what) {
  return {static_cast<int>(GetLastError()), std::system_category(), what};
}

// An event that each interrupt sets, and that stays set until it is reset.
HANDLE interrupt_bell();
bool was_interrupted();

// The console outlives the process, and so would its settings.
void restore_console();

}  // namespace polypool::os::front
