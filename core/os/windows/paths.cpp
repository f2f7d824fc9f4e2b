#include "os/paths.hpp"

#include <sstream>

#include "os/windows/win32.hpp"

namespace polypool::os {
namespace {

bool is_separator(char character) { return character == '\\' || character == '/'; }

// Never a .bat or .cmd, whose arguments a shell would read.
std::optional<std::string> program_at(std::filesystem::path file) {
  if (_wcsicmp(file.extension().c_str(), L".exe") != 0) file += L".exe";
  const DWORD attributes = GetFileAttributesW(file.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES || (attributes & FILE_ATTRIBUTE_DIRECTORY))
    return std::nullopt;
  return full_path(text_of(file));
}

// Each of the tree's programs has a copy of the library beside it.
std::filesystem::path find_library_directory() {
  static const char kHere = 0;
  const auto own = std::filesystem::path(file_of(module_at(&kHere))).parent_path();
  if (own.filename() == "bin") return own.parent_path() / "lib";
  if (own.filename() == "native") return own.parent_path().parent_path();
  return own;
}

}  // namespace

const char* const kProgramSuffix = ".exe";
const char* const kModuleSuffix = ".dll";
const char* const kVenvPython = "Scripts\\python.exe";
// python3.exe is mostly a stub that offers the Microsoft Store.
const bool kPrefersPlainPython = true;
const char* const kUsualSearchPath = "";

bool is_absolute(std::string_view path) {
  if (path.size() < 3) return false;
  const bool has_drive = path[1] == ':' && is_separator(path[2]);
  const bool has_server = is_separator(path[0]) && is_separator(path[1]);
  return has_drive || has_server;
}

// Without the prefix \\?\, which few programs take for a script.
std::string full_path(const std::string& path, const std::string& directory) {
  const auto given = is_absolute(path) ? path_of(path) : path_of(directory) / path_of(path);
  std::wstring wide(kLongestPath, L'\0');
  wide.resize(GetFullPathNameW(given.c_str(), kLongestPath, wide.data(), nullptr));
  const std::string whole = narrowed(wide);
  if (whole.starts_with(R"(\\?\UNC\)")) return '\\' + whole.substr(7);
  return whole.starts_with(R"(\\?\)") && is_absolute(whole.substr(4)) ? whole.substr(4) : whole;
}

const std::filesystem::path& library_directory() {
  static const auto* const directory = new std::filesystem::path(find_library_directory());
  return *directory;
}

std::optional<std::string> find_program(const std::string& command, const std::string& path) {
  if (command.find_first_of("\\/:") != std::string::npos) return program_at(path_of(command));
  std::istringstream directories(path);
  for (std::string directory; std::getline(directories, directory, ';');) {
    std::erase(directory, '"');
    if (directory.empty()) continue;
    if (auto found = program_at(path_of(directory) / path_of(command))) return found;
  }
  return std::nullopt;
}

}  // namespace polypool::os
