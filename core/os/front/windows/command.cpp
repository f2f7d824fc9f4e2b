#include "os/front/command.hpp"

// clang-format off
#include "os/front/windows/win32.hpp"
#include <shellapi.h>
// clang-format on
#include <fcntl.h>

#include <cstdlib>

namespace polypool::os::front {
namespace {

// It tells the process that go_to_background has started.
constexpr const wchar_t* kDetached = L"POLYPOOL_DETACHED";

UINT usual_input_page = 0;
UINT usual_output_page = 0;

void set_up_console() {
  usual_input_page = GetConsoleCP();
  usual_output_page = GetConsoleOutputCP();
  std::atexit(restore_console);
  SetConsoleCP(CP_UTF8);
  SetConsoleOutputCP(CP_UTF8);
  for (const int descriptor : {1, 2}) {
    DWORD mode = 0;
    if (GetConsoleMode(handle_of(descriptor), &mode))
      SetConsoleMode(handle_of(descriptor), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
}

// This process's standard streams, and nothing else that it has inherited.
class Inheritance {
 public:
  Inheritance() {
    info.StartupInfo.cb = sizeof info;
    info.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
    info.StartupInfo.hStdOutput = pass_on(stdout);
    info.StartupInfo.hStdError = pass_on(stderr);
    if (is_empty()) return;
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
    list_.resize(size);
    info.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(list_.data());
    InitializeProcThreadAttributeList(info.lpAttributeList, 1, 0, &size);
    UpdateProcThreadAttribute(info.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                              handles_.data(), handles_.size() * sizeof(HANDLE), nullptr, nullptr);
  }

  bool is_empty() const { return handles_.empty(); }

  STARTUPINFOEXW info{};

 private:
  // A process in the background has no console.
  HANDLE pass_on(FILE* stream) {
    const HANDLE self = GetCurrentProcess();
    HANDLE copy = nullptr;
    if (_fileno(stream) < 0 || is_terminal(stream)) return nullptr;
    if (DuplicateHandle(self, handle_of(_fileno(stream)), self, &copy, 0, TRUE,
                        DUPLICATE_SAME_ACCESS))
      handles_.push_back(copy);
    return copy;
  }

  std::vector<HANDLE> handles_;
  std::vector<char> list_;
};

bool start_again(DWORD flags) {
  Inheritance inheritance;
  std::wstring line = GetCommandLineW();
  PROCESS_INFORMATION started{};
  flags |= DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP | EXTENDED_STARTUPINFO_PRESENT;
  return CreateProcessW(file_of(nullptr).c_str(), line.data(), nullptr, nullptr,
                        !inheritance.is_empty(), flags, nullptr, nullptr,
                        &inheritance.info.StartupInfo, &started);
}

}  // namespace

void restore_console() {
  if (usual_input_page != 0) SetConsoleCP(usual_input_page);
  if (usual_output_page != 0) SetConsoleOutputCP(usual_output_page);
}

std::vector<std::string> begin_command(int /*argc*/, char** /*argv*/) {
  for (FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  setvbuf(stderr, nullptr, _IONBF, 0);
  set_up_console();
  int count = 0;
  wchar_t** words = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> arguments;
  for (int index = 1; index < count; ++index) arguments.push_back(narrowed(words[index]));
  LocalFree(words);
  return arguments;
}

// To _isatty, NUL is one too.
bool is_terminal(FILE* stream) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(_fileno(stream)), &mode);
}

std::optional<int> terminal_rows() {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (!GetConsoleScreenBufferInfo(handle_of(1), &screen)) return std::nullopt;
  return screen.srWindow.Bottom - screen.srWindow.Top + 1;
}

void go_to_background() {
  if (GetEnvironmentVariableW(kDetached, nullptr, 0) > 0) {
    SetEnvironmentVariableW(kDetached, nullptr);
    // Nobody could remove the directory that it was started in.
    SetCurrentDirectoryW(L"\\");
    return;
  }
  SetEnvironmentVariableW(kDetached, L"1");
  // A job may forbid leaving it.
  if (!start_again(CREATE_BREAKAWAY_FROM_JOB) && !start_again(0)) throw last_error("cannot detach");
  std::exit(0);
}

}  // namespace polypool::os::front
