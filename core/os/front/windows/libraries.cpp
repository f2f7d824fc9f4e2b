#include "os/front/libraries.hpp"

#include <stdexcept>

#include "os/front/windows/win32.hpp"

namespace polypool::os::front {
namespace {

MEMORY_BASIC_INFORMATION memory_at(const void* address) {
  MEMORY_BASIC_INFORMATION memory{};
  VirtualQuery(address, &memory, sizeof memory);
  return memory;
}

std::string reason_for(DWORD error) {
  // The system's own words for these two name no cause, or hold a "%1".
  if (error == ERROR_MOD_NOT_FOUND) return "a DLL that it needs was not found";
  if (error == ERROR_BAD_EXE_FORMAT) return "it is not a DLL for this kind of machine";
  return std::system_category().message(static_cast<int>(error));
}

}  // namespace

const char* const kSearchPathFlag = nullptr;

Library::Library(const std::string& path) {
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, nullptr);  // or a dialog would wait for a click
  // With the flag, the DLLs that it needs may lie beside it.
  const auto file = std::filesystem::path(widened(path)).make_preferred();
  handle_ = LoadLibraryExW(file.c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
  if (!handle_) throw std::runtime_error(reason_for(GetLastError()));
}

void* Library::find_function(const char* name) const {
  constexpr DWORD kExecutable =
      PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
  auto* address = reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
  const MEMORY_BASIC_INFORMATION memory = memory_at(address);
  return memory.AllocationBase == handle_ && (memory.Protect & kExecutable) ? address : nullptr;
}

std::vector<std::string> libraries_if_changed() {
  static std::vector<HMODULE> known;
  std::vector<HMODULE> modules = loaded_modules();
  std::vector<std::string> paths;
  if (modules == known) return paths;
  known = std::move(modules);
  for (const HMODULE module : known) paths.push_back(narrowed(file_of(module)));
  return paths;
}

std::string library_at(const void* address) { return narrowed(file_of(module_at(address))); }

}  // namespace polypool::os::front
