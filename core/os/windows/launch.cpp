#include "os/windows/launch.hpp"

#include <fstream>

#include "os/windows/win32.hpp"

namespace polypool::os {
namespace {

// So that the C runtime's parser gives it back as it is. Backslashes count only before a quote.
std::string quoted_argument(const std::string& argument) {
  if (!argument.empty() && argument.find_first_of(" \t\n\v\"*?") == std::string::npos)
    return argument;
  std::string text = "\"";
  size_t backslashes = 0;
  for (const char character : argument) {
    if (character == '"') text.append(backslashes + 1, '\\');
    backslashes = character == '\\' ? backslashes + 1 : 0;
    text += character;
  }
  return text.append(backslashes, '\\') + '"';
}

// A venv's python.exe only starts the real one, whose pid and memory are those that matter.
std::optional<std::string> python_behind(const std::filesystem::path& launcher) {
  if (in_capitals(launcher.filename().native()) != L"PYTHON.EXE") return std::nullopt;
  std::ifstream settings(launcher.parent_path().parent_path() / "pyvenv.cfg");
  constexpr std::string_view kHome = "home = ";
  for (std::string line; std::getline(settings, line);) {
    if (line.starts_with(kHome)) return find_program("python", line.substr(kHome.size()));
  }
  return std::nullopt;
}

// Sorted, and each name once. This process's names are in capitals, so another spelling is the
// user's, and wins.
std::wstring variables_block(const Environment& environment) {
  std::map<std::wstring, std::wstring> entries;
  for (const auto& [name, value] : environment) {
    const std::wstring key = in_capitals(widened(name));
    if (key != widened(name) || !entries.contains(key)) entries[key] = widened(name + '=' + value);
  }
  std::wstring block;
  for (const auto& [key, entry] : entries) block += entry + L'\0';
  return block + L'\0';
}

}  // namespace

LaunchText::LaunchText(Command command) {
  if (const auto python = python_behind(path_of(command.argv.at(0)))) {
    command.environment["__PYVENV_LAUNCHER__"] = command.argv[0];
    command.argv[0] = *python;
  }
  // Without it, a program can use neither sockets nor random numbers.
  command.environment.emplace("SYSTEMROOT", value_of(environment(), "SYSTEMROOT"));
  program = widened(command.argv[0]);
  for (const std::string& argument : command.argv) line += widened(quoted_argument(argument) + ' ');
  line.pop_back();
  variables = variables_block(command.environment);
  std::error_code ignored;
  if (std::filesystem::is_directory(path_of(command.directory), ignored))
    directory = std::filesystem::absolute(path_of(command.directory), ignored);
}

}  // namespace polypool::os
