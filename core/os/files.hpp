// The files of a shared pool, and a trace.
#pragma once

#include <string>

#include "os/fd.hpp"

namespace polypool::os {

// Where this user's shared pools meet. It may not exist yet.
std::string meeting_directory();
// The name of a socket that belongs with that directory, but needs no file, so nobody can delete
// it. Empty if the system has none.
std::string fileless_socket(const std::string& name);

// Makes the directory if it is missing. Throws unless it is this user's, and closed to all others.
void require_private_directory(const std::string& path);

// Empty if another process holds the lock. It is released when the descriptor closes.
Fd lock_file(const std::string& path);

Fd open_log(const std::string& path);
// Once the log holds more than `limit` bytes, it is emptied, and its end is kept at `older_path` if
// that can be written. Its writers go on undisturbed.
void bound_log(int log, const std::string& older_path, size_t limit);

// Empties the file if it is there. Throws TP_INVALID.
Fd create_file(const std::string& path);
// It may fail silently.
void write_at(int fd, size_t offset, std::string_view data);

// Whether the descriptor leads to the file at this path.
bool is_file(int fd, const std::string& path);

// Gives a file a second name, in place of whatever had that name. It may fail silently.
void link_file(const std::string& path, const std::string& second_path);
void remove_file(const std::string& path);

}  // namespace polypool::os
