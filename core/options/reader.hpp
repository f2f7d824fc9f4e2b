#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "options/spelling.hpp"
#include "options/table.hpp"

namespace polypool::options {

// A JSON object of options, checked against the table. Anything wrong throws TP_INVALID.
class Reader {
 public:
  Reader(std::string_view text, Scope scope);

  Spelling spelling() const { return spelling_; }
  // The option's name as the caller spells it.
  std::string spelled(std::string_view name) const;
  bool has(const char* name) const { return values_.contains(name); }

  template <typename T>
  T get(const char* name, T otherwise) const {
    return has(name) ? values_[name].get<T>() : std::move(otherwise);
  }
  int64_t limit(const char* name, int64_t otherwise = sched::kUnlimited) const;
  std::optional<Nanos> duration(const char* name) const;
  // Its index among the choices.
  std::optional<size_t> choice(const char* name) const;

  // The options of one scope again, as JSON in C's spelling.
  std::string only(Scope scope) const;

 private:
  Spelling spelling_ = Spelling::C;
  nlohmann::json values_ = nlohmann::json::object();  // by table name; durations in milliseconds
};

}  // namespace polypool::options
