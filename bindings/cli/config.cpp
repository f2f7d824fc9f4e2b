// `polypool config`: where the library is, in whichever package it came.
#include <filesystem>

#include "commands.hpp"
#include "failure.hpp"
#include "os/front/libraries.hpp"
#include "os/paths.hpp"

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

std::string with_slashes(const std::filesystem::path& path) {
  const std::u8string text = path.generic_u8string();
  return {text.begin(), text.end()};
}

}  // namespace

int config(const ConfigQuery& query) {
  const std::filesystem::path loaded = os::path_of(os::front::library_at(tp_version()));
  const std::filesystem::path folder = canonical(loaded).parent_path();
  const std::string library = with_slashes(folder / loaded.filename());
  const std::string include = with_slashes(folder.parent_path() / "include");

  std::string answer;
  if (query.library) answer += ' ' + library;
  if (query.include) answer += ' ' + include;
  if (query.cflags) answer += " -I" + as_word(include);
  if (query.libs) answer += ' ' + as_word(library);
  if (query.libs && os::front::kSearchPathFlag)
    answer += ' ' + (os::front::kSearchPathFlag + as_word(with_slashes(folder)));
  if (answer.empty()) answer = " library " + library + "\ninclude " + include;
  std::cout << answer.substr(1) << '\n';
  return 0;
}

}  // namespace polypool::cli
