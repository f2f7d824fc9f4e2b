// For the tests of what only Linux has, or only it lets a test see.
#pragma once

#include <sys/wait.h>

#include "support.h"

void expect_exit(pid_t child, int code);
int count_entries(const char* directory);
