// `map --group`: what each task prints, held until it ends.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <unordered_map>

namespace polypool::cli {

class Groups {
 public:
  // True if the task holds so much that it is time to print it.
  bool add(uint64_t position, const std::string& label, const std::string& line) {
    std::string& text = texts_[position];
    text += '[' + label + "] " + line + '\n';
    return text.size() >= kMostBytes;
  }

  bool holds(uint64_t position) const { return texts_.contains(position); }

  void print(uint64_t position) {
    const std::string text = std::move(texts_.extract(position).mapped());
    fwrite(text.data(), 1, text.size(), stderr);
  }

 private:
  static constexpr size_t kMostBytes = 4 << 20;

  std::unordered_map<uint64_t, std::string> texts_;
};

}  // namespace polypool::cli
