// How each system runs a test, and a server, in a process of their own.
#pragma once

#include "support.h"

enum { DEADLINE_SECONDS = 30 };

// True if this process was started for one of the jobs below, and has done it.
bool has_played_a_part(int argc, char** argv);

// Calls run_here in a child, in a new directory that is its XDG_RUNTIME_DIR too. Fails if the
// child does, or if any process that it started stays.
void run_apart(size_t test);
_Noreturn void run_here(size_t test);

pid_t spawn_server(const char* options);
// Fails unless it then exits with 0.
void end_server(pid_t server);

extern const char* current_variant;
void stop_server(void);
