#include "os/paths.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <sstream>

#include "os/system.hpp"

namespace polypool::os {
namespace {

namespace fs = std::filesystem;

// Found at load: the loader may know us by a relative path, and the host may change directory.
const fs::path* own_directory = nullptr;

[[gnu::constructor]] void find_own_directory() {
  Dl_info info{};
  dladdr(&own_directory, &info);
  std::error_code ignored;
  own_directory = new fs::path(fs::canonical(info.dli_fname, ignored).parent_path());
}

}  // namespace

const char* const kProgramSuffix = "";
const char* const kModuleSuffix = ".so";
const char* const kVenvPython = "bin/python3";
const bool kPrefersPlainPython = false;
const char* const kUsualSearchPath = "/usr/bin:/bin";

bool is_absolute(std::string_view path) { return path.starts_with('/'); }

// Keeps "..", whose meaning depends on symbolic links.
std::string full_path(const std::string& path, const std::string& directory) {
  const fs::path start = directory.empty() && !is_absolute(path) ? working_directory() : directory;
  fs::path result;
  for (const fs::path& part : start / path) {
    if (part != ".") result /= part;
  }
  return result;
}

const fs::path& library_directory() { return *own_directory; }

std::optional<std::string> find_program(const std::string& command, const std::string& path) {
  const auto if_runnable = [](const fs::path& file) -> std::optional<std::string> {
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored) || access(file.c_str(), X_OK) != 0) return std::nullopt;
    return fs::absolute(file, ignored);
  };
  if (command.find('/') != std::string::npos) return if_runnable(command);
  std::istringstream directories(path);
  for (std::string directory; std::getline(directories, directory, ':');) {
    if (auto found = if_runnable(fs::path(directory) / command)) return found;
  }
  return std::nullopt;
}

}  // namespace polypool::os
