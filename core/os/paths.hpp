// How this system spells paths. As text they are UTF-8 on Windows, and any bytes elsewhere.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace polypool::os {

inline std::filesystem::path path_of(std::string_view text) {
  return std::u8string_view(reinterpret_cast<const char8_t*>(text.data()), text.size());
}

inline std::string text_of(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {reinterpret_cast<const char*>(text.data()), text.size()};
}

bool is_absolute(std::string_view path);
// In the system's usual spelling, and without following links. No directory is the working one.
std::string full_path(const std::string& path, const std::string& directory = "");

inline std::string file_name(std::string_view path) { return text_of(path_of(path).filename()); }

extern const char* const kProgramSuffix;
// Of an interpreter's module in C.
extern const char* const kModuleSuffix;
// Within a virtual environment.
extern const char* const kVenvPython;
// Whether `python` is a better guess than `python3`.
extern const bool kPrefersPlainPython;
// For a process that has no PATH.
extern const char* const kUsualSearchPath;

// Searches `path`, a list like PATH, unless `command` names a directory.
std::optional<std::string> find_program(const std::string& command, const std::string& path);

// The real directory that holds this shared library and its runners.
const std::filesystem::path& library_directory();

}  // namespace polypool::os
