// clang-format off
#include <windows.h>
#include <shellapi.h>
// clang-format on

#include "harness.h"

static HANDLE server_process, server_stop;

bool has_played_a_part(int argc, char** argv) {
  if (argc != 3) return false;
  const long number = strtol(argv[2], NULL, 10);
  if (strcmp(argv[1], "--test") == 0) run_here(number);
  exit(tp_serve(getenv("TEST_SERVER"), -1, number, NULL));
}

static PROCESS_INFORMATION start_again(const char* part, long number, const char* directory) {
  char program[MAX_PATH];
  GetModuleFileNameA(NULL, program, sizeof program);
  STARTUPINFOA startup = {.cb = sizeof startup};
  PROCESS_INFORMATION started;
  assert_true(CreateProcessA(program, (char*)text("capi_tests %s %ld", part, number), NULL, NULL,
                             TRUE, CREATE_SUSPENDED, NULL, directory, &startup, &started));
  return started;
}

static DWORD exit_code_of(HANDLE process) {
  DWORD code;
  WaitForSingleObject(process, DEADLINE_SECONDS * 1000);
  GetExitCodeProcess(process, &code);
  return code;
}

static DWORD processes_left_in(HANDLE job) {
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION counts;
  const ULONGLONG deadline = GetTickCount64() + DEADLINE_SECONDS * 1000;
  do {
    Sleep(1);
    QueryInformationJobObject(job, JobObjectBasicAccountingInformation, &counts, sizeof counts,
                              NULL);
  } while (counts.ActiveProcesses > 0 && GetTickCount64() < deadline);
  return counts.ActiveProcesses;
}

void run_apart(size_t test) {
  char directory[MAX_PATH + 1] = "";  // a list of names, which ends with an empty one
  GetTempPathA(MAX_PATH, directory);
  strcat(directory, text("polypool-capi-%lu-%d", GetCurrentProcessId(), (int)test));
  assert_true(CreateDirectoryA(directory, NULL));
  SetEnvironmentVariableA("CMOCKA_TEST_ABORT", "1");
  SetEnvironmentVariableA("XDG_RUNTIME_DIR", directory);
  SetEnvironmentVariableA("POLYPOOL_SHARED", NULL);
  fflush(NULL);
  const HANDLE job = CreateJobObjectA(NULL, NULL);
  const PROCESS_INFORMATION child = start_again("--test", test, directory);
  AssignProcessToJobObject(job, child.hProcess);
  ResumeThread(child.hThread);
  const DWORD code = exit_code_of(child.hProcess);
  const DWORD left = code == 0 ? processes_left_in(job) : 0;
  TerminateJobObject(job, 1);
  SHFileOperationA(&(SHFILEOPSTRUCTA){.wFunc = FO_DELETE, .pFrom = directory, .fFlags = FOF_NO_UI});
  if (code == STILL_ACTIVE) fail_msg("%s", "it ran past its deadline");
  assert_int_equal(code, 0);
  assert_int_equal(left, 0);
}

pid_t spawn_server(const char* options) {
  SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
  server_stop = CreateEventA(&inherited, TRUE, FALSE, NULL);
  SetEnvironmentVariableA("TEST_SERVER", options);
  const PROCESS_INFORMATION server = start_again("--serve", HandleToLong(server_stop), NULL);
  ResumeThread(server.hThread);
  server_process = server.hProcess;
  return server.dwProcessId;
}

void end_server(pid_t server) {
  (void)server;
  SetEvent(server_stop);
  assert_int_equal(exit_code_of(server_process), 0);
}
