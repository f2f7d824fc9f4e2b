// `polypool config`: where the library is, in whichever package it came.
#include <dlfcn.h>

#include <filesystem>

#include "commands.hpp"
#include "failure.hpp"

namespace polypool::cli {
namespace {

// Escaped as pkg-config does it, for make and the shell's eval.
std::string as_word(const std::string& path) {
  std::string word;
  for (const char letter : path) {
    if (std::string_view(" \t\\'\"$`&;()<>|*?#").find(letter) != std::string_view::npos)
      word += '\\';
    word += letter;
  }
  return word;
}

}  // namespace

int config(const ConfigQuery& query) {
  Dl_info info{};
  dladdr(tp_version(), &info);
  const std::filesystem::path loaded = info.dli_fname;
  const std::filesystem::path folder = canonical(loaded).parent_path();
  const std::string library = folder / loaded.filename();
  const std::string include = folder.parent_path() / "include";

  std::string answer;
  if (query.library) answer += ' ' + library;
  if (query.include) answer += ' ' + include;
  if (query.cflags) answer += " -I" + as_word(include);
  if (query.libs) answer += ' ' + as_word(library) + " -Wl,-rpath," + as_word(folder);
  if (answer.empty()) answer = " library " + library + "\ninclude " + include;
  std::cout << answer.substr(1) << '\n';
  return 0;
}

}  // namespace polypool::cli
