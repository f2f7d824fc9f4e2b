#include "os/system.hpp"

#include <uv.h>

#include <algorithm>

#include "os/windows/handles.hpp"

namespace polypool::os {

Pid own_pid() { return static_cast<Pid>(GetCurrentProcessId()); }

int usable_cpus() { return static_cast<int>(uv_available_parallelism()); }

std::optional<size_t> available_memory() { return uv_get_free_memory(); }

// A new file takes its rights from its directory.
int file_mask() { return 022; }
void set_file_mask(int /*mask*/) {}

uint64_t random_number() {
  uint64_t number = 0;
  if (uv_random(nullptr, nullptr, &number, sizeof number, 0, nullptr) != 0)
    throw Error(TP_SYSTEM, "cannot get a random number");
  return number;
}

Environment environment() {
  Environment variables;
  wchar_t* const block = GetEnvironmentStringsW();
  for (const wchar_t* entry = block; entry && *entry; entry += wcslen(entry) + 1) {
    const std::wstring_view text = entry;
    const size_t equals = text.find(L'=');
    // The shell's own notes, such as "=C:", have no name.
    if (equals != std::wstring::npos && equals != 0)
      variables.emplace(narrowed(in_capitals(text.substr(0, equals))),
                        narrowed(entry + equals + 1));
  }
  FreeEnvironmentStringsW(block);
  return variables;
}

std::string variable_name(const std::string& name) { return narrowed(in_capitals(widened(name))); }

std::string working_directory() {
  std::error_code ignored;
  return text_of(std::filesystem::current_path(ignored));
}

MemoryGauge::MemoryGauge(Pid pid)
    : pid_(pid),
      source_(own(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_VM_READ, FALSE, pid),
                  "cannot measure a worker's memory")) {}

std::optional<int64_t> MemoryGauge::above(int64_t limit) const {
  struct : PROCESS_MEMORY_COUNTERS_EX {
    SIZE_T private_working_set;  // since Windows 10 22H2
    ULONG64 shared_commit;
  } counters{};
  K32GetProcessMemoryInfo(as_native(source_), reinterpret_cast<PROCESS_MEMORY_COUNTERS*>(&counters),
                          sizeof counters);
  // The first counts shared memory too, and the second what is not resident.
  const size_t at_most = std::min(counters.WorkingSetSize, counters.PagefileUsage);
  const auto size = static_cast<int64_t>(
      counters.private_working_set != 0 ? counters.private_working_set : at_most);
  return size > limit ? std::optional(size) : std::nullopt;
}

}  // namespace polypool::os
