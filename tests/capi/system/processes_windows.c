#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include "processes.h"

LONG NTAPI NtSuspendProcess(HANDLE process);
LONG NTAPI NtResumeProcess(HANDLE process);

static HANDLE open_process(pid_t pid) { return OpenProcess(PROCESS_ALL_ACCESS, FALSE, pid); }

// With the status that the pool's own kill leaves.
void kill_process(pid_t pid) { TerminateProcess(open_process(pid), 0xE0000009); }

void await_death(pid_t pid) { WaitForSingleObject(open_process(pid), INFINITE); }

bool is_gone(pid_t pid) { return WaitForSingleObject(open_process(pid), 0) != WAIT_TIMEOUT; }

void freeze(pid_t pid) { NtSuspendProcess(open_process(pid)); }

void thaw(pid_t pid) { NtResumeProcess(open_process(pid)); }

void hang(void) {
  for (;;) Sleep(INFINITE);
}

// Named after the test's process, which the environment tells its workers.
static HANDLE semaphore(const char* purpose) {
  char name[64];
  sprintf(name, "polypool-%s-%s", purpose, getenv("TEST_PROCESS"));
  return CreateSemaphoreA(NULL, 0, LONG_MAX, name);
}

static HANDLE starts, gate;

void create_gate(void) {
  char variable[32];
  sprintf(variable, "TEST_PROCESS=%lu", GetCurrentProcessId());
  _putenv(variable);
  starts = semaphore("starts");
  gate = semaphore("gate");
}

pid_t await_start(void) {
  static long seen;
  pid_t worker;
  WaitForSingleObject(starts, INFINITE);
  FILE* file = fopen("started", "rb");
  fseek(file, seen++ * sizeof worker, SEEK_SET);
  if (fread(&worker, sizeof worker, 1, file) != 1) abort();
  fclose(file);
  return worker;
}

void open_gate(void) { ReleaseSemaphore(gate, 1, NULL); }

void wait_at_gate(bool (*gives_up)(void)) {
  const pid_t self = GetCurrentProcessId();
  append_to_file("started", &self, sizeof self);
  ReleaseSemaphore(semaphore("starts"), 1, NULL);
  if (!gate) gate = semaphore("gate");
  while (WaitForSingleObject(gate, 1) == WAIT_TIMEOUT) {
    if (gives_up && gives_up()) return;
  }
}

// In turns, as Wine seeks first and then writes.
void append_to_file(const char* path, const void* data, size_t size) {
  static HANDLE turn;
  if (!turn) turn = CreateMutexA(NULL, FALSE, "polypool-append");
  WaitForSingleObject(turn, INFINITE);
  const HANDLE file = CreateFileA(path, FILE_APPEND_DATA, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL,
                                  OPEN_ALWAYS, 0, NULL);
  if (!WriteFile(file, data, size, &(DWORD){0}, NULL)) abort();
  CloseHandle(file);
  ReleaseMutex(turn);
}

// It fails for as long as a worker reads the old one.
void replace_file(const char* from, const char* to) {
  while (!MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING)) Sleep(1);
}

const char* full_path(const char* path) {
  static char whole[MAX_PATH];
  if (GetFileAttributesA(path) == INVALID_FILE_ATTRIBUTES) return NULL;
  return _fullpath(whole, path, sizeof whole);
}

bool call_system_probe(const char* name, long arg, long* result) {
  (void)result;
  if (strcmp(name, "end_with") == 0) TerminateProcess(GetCurrentProcess(), arg);
  if (strcmp(name, "fault") == 0) *(volatile long*)(intptr_t)arg = 0;
  return false;
}
