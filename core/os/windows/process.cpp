#include "os/process.hpp"

#include <array>
#include <sstream>

#include "os/nursery.hpp"
#include "os/windows/handles.hpp"
#include "os/windows/launch.hpp"

namespace polypool::os {
namespace {

// The parent's pid, and then its handles for the places from 3 on. The child fetches those, so
// they pass through any wrapper, and no other child can inherit them.
constexpr const char* kHandlesVariable = "POLYPOOL_HANDLES";
constexpr size_t kStandardStreams = 3;

constexpr DWORD kKilledStatus = 0xE0000000 | kKillSignal;

struct Ending {
  DWORD status;
  int signal;
  const char* name;
};
constexpr std::array<Ending, 9> kEndings{{
    {STATUS_CONTROL_C_EXIT, 2, "SIGINT"},
    {STATUS_ILLEGAL_INSTRUCTION, 4, "SIGILL"},
    {STATUS_BREAKPOINT, 5, "SIGTRAP"},
    {STATUS_STACK_BUFFER_OVERRUN, 6, "SIGABRT"},  // how abort() ends a process
    {STATUS_INTEGER_DIVIDE_BY_ZERO, 8, "SIGFPE"},
    {kKilledStatus, kKillSignal, "SIGKILL"},
    {STATUS_ACCESS_VIOLATION, 11, "SIGSEGV"},
    {STATUS_STACK_OVERFLOW, 11, "SIGSEGV"},
    {STATUS_IN_PAGE_ERROR, 7, "SIGBUS"},
}};

ExitStatus exit_status_for(DWORD status) {
  for (const Ending& ending : kEndings) {
    if (ending.status == status) return {.signal = ending.signal};
  }
  if (status >= 0xFFFFFF00) return {.code = static_cast<uint8_t>(status)};  // as exit(-1) on Unix
  if (status <= INT32_MAX) return {.code = static_cast<int>(status)};
  return {.windows_status = status};
}

// Its processes die when its last handle closes, and so with this process.
Fd create_job() {
  Fd job = own(CreateJobObjectW(nullptr, nullptr), "cannot create a job");
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                            JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION |
                                            JOB_OBJECT_LIMIT_BREAKAWAY_OK;
  if (!SetInformationJobObject(as_native(job), JobObjectExtendedLimitInformation, &limits,
                               sizeof limits))
    throw windows_error("cannot create a job");
  return job;
}

Fd copy_or_null_device(int fd) {
  DWORD flags = 0;
  if (as_native(fd) != INVALID_HANDLE_VALUE && GetHandleInformation(as_native(fd), &flags))
    return Fd::copy_of(fd);
  return open_shared_file("NUL", GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING);
}

// The child inherits the three streams and nothing else, and is born in the job.
class Startup {
 public:
  Startup(const std::vector<int>& fds, HANDLE job) : job_(job) {
    for (size_t place = 0; place < kStandardStreams; ++place) {
      streams_[place] = copy_or_null_device(fds.at(place));
      handles_[place] = as_native(streams_[place]);
      SetHandleInformation(handles_[place], HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    }
    info.StartupInfo.cb = sizeof info;
    info.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
    info.StartupInfo.hStdInput = handles_[0];
    info.StartupInfo.hStdOutput = handles_[1];
    info.StartupInfo.hStdError = handles_[2];
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, 2, 0, &size);
    list_.resize(size);
    info.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(list_.data());
    InitializeProcThreadAttributeList(info.lpAttributeList, 2, 0, &size);
    constexpr DWORD_PTR kJobList = ProcThreadAttributeValue(13, FALSE, TRUE, FALSE);
    add(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, handles_.data(), sizeof handles_);
    add(kJobList, &job_, sizeof job_);
  }
  Startup(const Startup&) = delete;
  ~Startup() { DeleteProcThreadAttributeList(info.lpAttributeList); }

  STARTUPINFOEXW info{};

 private:
  void add(DWORD_PTR attribute, void* value, size_t size) {
    if (!UpdateProcThreadAttribute(info.lpAttributeList, 0, attribute, value, size, nullptr,
                                   nullptr))
      throw windows_error("cannot prepare a process");
  }

  HANDLE job_;
  std::array<Fd, kStandardStreams> streams_;
  std::array<HANDLE, kStandardStreams> handles_{};
  std::vector<char> list_;
};

// A group of its own does not get Ctrl-C. Under a host without a console it would open a window.
DWORD creation_flags() {
  const bool has_console = GetConsoleCP() != 0;
  return EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT | CREATE_NEW_PROCESS_GROUP |
         (has_console ? 0 : CREATE_NO_WINDOW);
}

std::vector<int> fetch_inheritance() {
  std::istringstream numbers(value_of(environment(), kHandlesVariable));
  SetEnvironmentVariableA(kHandlesVariable, nullptr);
  DWORD pid = 0;
  numbers >> pid;
  const HANDLE parent = OpenProcess(PROCESS_DUP_HANDLE, FALSE, pid);
  std::vector<int> fds(kStandardStreams, -1);
  if (!parent) return fds;
  for (int number = 0; numbers >> number;) {
    HANDLE handle = INVALID_HANDLE_VALUE;
    DuplicateHandle(parent, LongToHandle(number), GetCurrentProcess(), &handle, 0, FALSE,
                    DUPLICATE_SAME_ACCESS);
    fds.push_back(HandleToLong(handle));
  }
  CloseHandle(parent);
  return fds;
}

[[noreturn]] void lack(const std::string& feature) {
  throw Error(TP_INVALID, "Windows has no " + feature);
}

}  // namespace

const bool kHasSignals = false;

Fd watch_process(Pid pid) {
  const HANDLE process = OpenProcess(SYNCHRONIZE, FALSE, pid);
  if (!process && GetLastError() == ERROR_INVALID_PARAMETER) return {};
  return own(process, "cannot watch a process");
}

Lifeline::Lifeline() : fd_(watch_process(own_pid())) {}
Lifeline::~Lifeline() = default;

Process::Process(const Command& command, const std::vector<int>& fds) : job_(create_job()) {
  Command whole = command;
  std::string& handles = whole.environment[kHandlesVariable];
  handles = std::to_string(own_pid());
  for (size_t place = kStandardStreams; place < fds.size(); ++place)
    handles += ' ' + std::to_string(held_.emplace_back(copy_or_null_device(fds[place])).get());
  LaunchText text(std::move(whole));
  Startup startup(fds, as_native(job_));
  PROCESS_INFORMATION started{};
  if (!CreateProcessW(text.program.c_str(), text.line.data(), nullptr, nullptr, TRUE,
                      creation_flags(), text.variables.data(),
                      text.directory.empty() ? nullptr : text.directory.c_str(),
                      &startup.info.StartupInfo, &started)) {
    const DWORD error = GetLastError();
    const bool bad_program = error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND ||
                             error == ERROR_ACCESS_DENIED || error == ERROR_BAD_EXE_FORMAT;
    throw windows_error("cannot start " + command.argv[0], error,
                        bad_program ? TP_LOAD_FAILED : TP_SYSTEM);
  }
  CloseHandle(started.hThread);
  pid_ = static_cast<Pid>(started.dwProcessId);
  exit_fd_ = own(started.hProcess, "");
}

void Process::kill_group() const {
  if (!reaped_) TerminateJobObject(as_native(job_), kKilledStatus);
}

ExitStatus Process::reap() {
  if (reaped_) return {};
  kill_group();
  reaped_ = true;
  wait_readable(exit_fd_.get(), kNever);
  held_.clear();
  DWORD status = 0;
  GetExitCodeProcess(as_native(exit_fd_), &status);
  return exit_status_for(status);
}

int inherited(int place) {
  static const std::vector<int> fds = fetch_inheritance();
  return place < std::ssize(fds) ? fds[place] : -1;
}

const char* signal_name(int signal) {
  for (const Ending& ending : kEndings) {
    if (ending.signal == signal) return ending.name;
  }
  return nullptr;
}

Pid process_group_of(Pid pid) { return pid; }

// The job and the group see to these.
void Process::tether() {}
void die_with_host(int /*host_fd*/, int /*socket*/) {}
void leave_terminal() {}

// There is no scratch_file.
void restore_stderr(Fd /*real*/) {}

// A worker notices an interrupt by its socket.
void Process::send_signal(int /*signal*/) const {}

// The options that would lead here are refused.
void survive_sigterm(std::atomic<uint32_t>& /*flag*/, int /*socket*/) { lack("SIGTERM"); }
std::unique_ptr<Process> Process::adopt(Fd& /*line*/) { lack("fork"); }
void Nursery::reserve_descriptors(int /*first*/, int /*last*/) { lack("fork"); }
bool Nursery::wait(int /*requests*/, int /*stop*/) { lack("fork"); }
void Nursery::keep(Pid /*child*/, Fd /*line*/) { lack("fork"); }
void Nursery::leave(Fd /*line*/, const std::map<int, Fd>& /*descriptors*/) { lack("fork"); }

}  // namespace polypool::os
