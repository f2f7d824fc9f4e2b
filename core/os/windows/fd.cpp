#include "os/fd.hpp"

#include <algorithm>
#include <cstdio>
#include <list>

#include "os/system.hpp"
#include "os/windows/handles.hpp"

namespace polypool::os {
namespace {

DWORD milliseconds_until(Nanos deadline) {
  if (deadline == kNever) return INFINITE;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - now());
  return static_cast<DWORD>(std::clamp<int64_t>(left.count(), 0, INFINITE - 1));
}

// A wait may end a tick early.
bool wait_for_one_of(const std::vector<HANDLE>& events, Nanos deadline) {
  DWORD result = WAIT_TIMEOUT;
  do {
    result = WaitForMultipleObjects(static_cast<DWORD>(events.size()), events.data(), FALSE,
                                    milliseconds_until(deadline));
  } while (result == WAIT_TIMEOUT && now() < deadline);
  return result != WAIT_TIMEOUT;
}

void wait_for_one_of_many(const std::vector<HANDLE>& events, Nanos deadline) {
  const Fd any = create_event();
  std::list<Trigger> triggers;
  for (const HANDLE event : events) triggers.emplace_back(event, [&] { SetEvent(as_native(any)); });
  wait_for_one_of({as_native(any)}, deadline);
}

size_t read_into(std::string& bytes, int fd, size_t offset) {
  OVERLAPPED place = place_at(offset);
  DWORD size = 0;
  ReadFile(as_native(fd), bytes.data(), static_cast<DWORD>(bytes.size()), &size, &place);
  return size;
}

}  // namespace

// No handle can be mistaken for a standard stream.
void plug_standard_streams() {}

bool wait_readable(int fd, Nanos deadline) {
  const Readiness readiness(as_native(fd));
  return wait_for_one_of({readiness.event()}, deadline);
}

void wait_any(const std::vector<int>& fds, Nanos deadline, std::vector<bool>& ready) {
  std::list<Readiness> readiness;
  std::vector<HANDLE> events;
  for (const int fd : fds) {
    if (fd >= 0) events.push_back(readiness.emplace_back(as_native(fd)).event());
  }
  if (!events.empty() && events.size() <= MAXIMUM_WAIT_OBJECTS) {
    wait_for_one_of(events, deadline);
  } else {
    wait_for_one_of_many(events, deadline);
  }
  ready.clear();
  auto event = events.begin();
  for (const int fd : fds) ready.push_back(fd >= 0 && is_set(*event++));
}

void write_all(int fd, std::string_view data) {
  const HANDLE handle = as_native(fd);
  DWORD size = 0;
  if (DWORD mode = 0; GetConsoleMode(handle, &mode)) {
    const std::wstring text = widened(data);
    WriteConsoleW(handle, text.data(), static_cast<DWORD>(text.size()), &size, nullptr);
    return;
  }
  for (; !data.empty(); data.remove_prefix(size)) {
    if (!WriteFile(handle, data.data(), one_call_of(data.size()), &size, nullptr)) return;
  }
}

// Processes that inherit a stream share one file object, which takes one call at a time.
void write_whole(int fd, std::string_view data) { write_all(fd, data); }

void flush_stdout() { fflush(stdout); }

std::string read_at(int fd, size_t offset, size_t size) {
  std::string bytes(size, '\0');
  if (read_into(bytes, fd, offset) != size) throw Error(TP_SYSTEM, "cannot read shared memory");
  return bytes;
}

std::string read_tail(int fd, size_t limit) {
  const size_t size = size_of_file(fd).value_or(0);
  std::string text(std::min(size, limit), '\0');
  text.resize(read_into(text, fd, size - text.size()));
  return text;
}

}  // namespace polypool::os
