// A command's own process, and its terminal.
#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <vector>

namespace polypool::os::front {

// Call it first. It gives the arguments after the program's name, in UTF-8. From then on the
// standard streams carry bytes as they are, a terminal takes UTF-8 and ANSI escapes, and a Writer
// whose reader has gone ends the process quietly.
std::vector<std::string> begin_command(int argc, char** argv);

bool is_terminal(FILE* stream);
// Of the terminal at stdout, if it tells.
std::optional<int> terminal_rows();

// The caller exits, and the command goes on in a process that its starter's end does not touch.
// That one may start from main again, and come here a second time. Throws std::system_error.
void go_to_background();

}  // namespace polypool::os::front
