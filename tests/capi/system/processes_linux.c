#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "processes.h"

void kill_process(pid_t pid) { kill(pid, SIGKILL); }

void await_death(pid_t pid) {
  enum { PIDFD_OPEN = 434 };
  struct pollfd process = {(int)syscall(PIDFD_OPEN, pid, 0), POLLIN, 0};
  if (process.fd < 0) return;
  if (poll(&process, 1, -1) != 1) abort();
  close(process.fd);
}

bool is_gone(pid_t pid) { return kill(pid, 0) != 0; }

void freeze(pid_t pid) {
  char path[32];
  sprintf(path, "/proc/%d/stat", pid);
  kill(pid, SIGSTOP);
  for (char status[256] = ""; !strstr(status, ") T ");) {
    FILE* file = fopen(path, "r");
    if (!file || !fgets(status, sizeof status, file) || fclose(file) != 0) abort();
  }
}

void thaw(pid_t pid) { kill(pid, SIGCONT); }

void hang(void) {
  for (;;) pause();
}

// A task writes its pid to the FIFO "started", and then waits for a byte from the FIFO "gate".
static int started_fifo, gate_fifo;

void create_gate(void) {
  if (mkfifo("started", 0600) != 0 || mkfifo("gate", 0600) != 0) abort();
  started_fifo = open("started", O_RDWR | O_CLOEXEC);
  gate_fifo = open("gate", O_RDWR | O_CLOEXEC);
}

pid_t await_start(void) {
  pid_t worker;
  if (read(started_fifo, &worker, sizeof worker) != sizeof worker) abort();
  return worker;
}

void open_gate(void) {
  if (write(gate_fifo, "!", 1) != 1) abort();
}

void wait_at_gate(bool (*gives_up)(void)) {
  const pid_t self = getpid();
  struct pollfd gate = {open("gate", O_RDONLY | O_NONBLOCK), POLLIN, 0};
  append_to_file("started", &self, sizeof self);
  for (char byte; read(gate.fd, &byte, 1) != 1; poll(&gate, 1, 1)) {
    if (gives_up && gives_up()) break;
  }
  close(gate.fd);
}

void append_to_file(const char* path, const void* data, size_t size) {
  const int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (write(file, data, size) < 0) abort();
  close(file);
}

void replace_file(const char* from, const char* to) {
  if (rename(from, to) != 0) abort();
}

const char* full_path(const char* path) {
  static char whole[4096];
  return realpath(path, whole);
}

// How many descriptors above 2 a program that it started would get.
static long inheritable(long most) {
  long found = 0;
  for (int fd = 3; fd < most; ++fd) found += fcntl(fd, F_GETFD) == 0;
  return found;
}

static long blocked_or_ignored(long signal) {
  sigset_t mask;
  struct sigaction action;
  sigprocmask(SIG_BLOCK, NULL, &mask);
  sigaction((int)signal, NULL, &action);
  return sigismember(&mask, (int)signal) || action.sa_handler == SIG_IGN;
}

static long output_is_null(long fd) {
  char link[32], target[32] = "";
  sprintf(link, "/proc/self/fd/%ld", fd);
  return readlink(link, target, sizeof target - 1) > 0 && strcmp(target, "/dev/null") == 0;
}

// Overwrites all its shared memory, with one byte or from a seed above 255, and then hangs.
static long scribble(long pattern) {
  FILE* maps = fopen("/proc/self/maps", "r");
  unsigned seed = pattern;
  unsigned char *start, *end;
  for (char line[512]; maps && fgets(line, sizeof line, maps);) {
    if (!strstr(line, "polypool") || !strstr(line, " rw-s ")) continue;
    if (sscanf(line, "%p-%p", (void**)&start, (void**)&end) != 2) abort();
    while (start < end) *start++ = pattern > 255 ? rand_r(&seed) : pattern;
  }
  hang();
}

bool call_system_probe(const char* name, long arg, long* result) {
  const struct {
    const char* name;
    long (*call)(long);
  } probes[] = {{"inheritable", inheritable},
                {"blocked_or_ignored", blocked_or_ignored},
                {"output_is_null", output_is_null},
                {"scribble", scribble}};
  for (size_t i = 0; i < sizeof probes / sizeof *probes; ++i) {
    if (strcmp(probes[i].name, name) != 0) continue;
    *result = probes[i].call(arg);
    return true;
  }
  return false;
}
