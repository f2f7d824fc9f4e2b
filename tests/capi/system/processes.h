// What the tests and their runners do to processes, on each system.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// As SIGKILL.
void kill_process(pid_t pid);
// For any process, child or not.
void await_death(pid_t pid);
// Whether it has ended, and been reaped.
bool is_gone(pid_t pid);
// Returns once it has stopped.
void freeze(pid_t pid);
void thaw(pid_t pid);
_Noreturn void hang(void);

// ---- The gate, in the test's directory ----

void create_gate(void);
// Waits until a task has come to it, and gives its worker.
pid_t await_start(void);
// Lets one through.
void open_gate(void);
// For a runner. It leaves early once `gives_up` says so, if that is not null.
void wait_at_gate(bool (*gives_up)(void));

// Processes that do this at once lose nothing.
void append_to_file(const char* path, const void* data, size_t size);
void replace_file(const char* from, const char* to);
// Null if there is no such file. It lasts until the next call.
const char* full_path(const char* path);

// The probe's functions that only this system has. False if it has none of that name.
bool call_system_probe(const char* name, long arg, long* result);
