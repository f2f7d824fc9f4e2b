#include "options/reader.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "value/json.hpp"

namespace polypool::options {
namespace {

using nlohmann::json;
using Words = std::vector<std::string>;

constexpr size_t kMaxText = 64 << 20;

const Option& option_named(std::string_view name) {
  return *std::ranges::find(kOptions, name, &Option::name);
}

std::string spelled_name(const Option& option, Spelling spelling) {
  return spell(option.name, option.type == Type::Duration, spelling);
}

std::string join(const Words& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : ", ") + word;
  return text;
}

// So that discard_oldest, discardOldest and discard-oldest are one word.
std::string letters_of(std::string_view word) {
  std::string letters;
  for (const char c : word.substr(0, 64)) {
    if (c != '_' && c != '-') letters += ascii_lower(c);
  }
  return letters;
}

size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != b[j - 1])});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

[[noreturn]] void refuse_unknown(const std::string& what, const std::string& key,
                                 const Words& known) {
  const auto distance = [&](const std::string& name) {
    return edit_distance(letters_of(key), letters_of(name));
  };
  const std::string nearest = std::ranges::min(known, {}, distance);
  throw Error(TP_INVALID, "unknown " + what + " \"" + key.substr(0, 64) + "\"; " +
                              (distance(nearest) <= std::max<size_t>(2, nearest.size() / 3)
                                   ? "did you mean \"" + nearest + "\"?"
                                   : "there are " + join(known)));
}

void require(bool holds, const std::string& name, const std::string& expected, const json& value) {
  if (holds) return;
  throw Error(TP_INVALID,
              name + " must be " + expected + ", not " + valid_utf8(value.dump().substr(0, 64)));
}

// It will become a C string.
bool is_text(const json& value) {
  return value.is_string() && value.get_ref<const std::string&>().find('\0') == std::string::npos;
}

// An empty Lua table arrives as an empty object.
json checked_texts(const std::string& name, const json& value,
                   const char* expected = "a list of strings") {
  if (value == json::object()) return json::array();
  require(value.is_array() && std::all_of(value.begin(), value.end(), is_text), name, expected,
          value);
  return value;
}

void require_variables(const std::string& name, const json& value) {
  require(value.is_object() && std::all_of(value.begin(), value.end(), is_text), name,
          "an object of strings", value);
}

json checked_runtime(const std::string& name, json runtime) {
  require(runtime.is_object(), name, "an object", runtime);
  for (const auto& [key, value] : runtime.items()) {
    const std::string field = (name + '.').append(key);
    if (key == "command") {
      require(is_text(value) && value != "", field, "a program's name or path", value);
    } else if (key == "arguments" || key == "extensions") {
      value = checked_texts(field, value);
    } else if (key == "environment") {
      require_variables(field, value);
    } else if (key == "interleaves") {
      require(value.is_boolean(), field, "true or false", value);
    } else if (key != "data") {
      refuse_unknown("field of " + name, key,
                     words_of("command arguments environment extensions interleaves data"));
    }
  }
  return runtime;
}

json checked_integer(const Option& option, const std::string& name, const json& value) {
  const bool nullable = option.type == Type::Limit;
  if (nullable && value.is_null()) return value;
  const double number = value.is_number() ? value.get<double>() : NAN;
  const std::string range =
      option.max == sched::kUnlimited
          ? "of at least " + std::to_string(option.min)
          : "from " + std::to_string(option.min) + " to " + std::to_string(option.max);
  require(number == std::floor(number) && number >= static_cast<double>(option.min) &&
              number <= std::min(static_cast<double>(option.max), 0x1p53),
          name, "an integer " + range + (nullable ? ", or null for no limit" : ""), value);
  return static_cast<int64_t>(number);
}

json checked(const Option& option, const json& value, Spelling spelling) {
  const std::string name = spelled_name(option, spelling);
  switch (option.type) {
    case Type::Integer:
    case Type::Limit: return checked_integer(option, name, value);
    case Type::Duration:
      if (value.is_null()) return value;
      require(value.is_number() && value >= 0, name,
              std::string(unit_ms(spelling) == 1 ? "milliseconds" : "seconds") +
                  ", 0 or more, or null for no limit",
              value);
      return std::min(value.get<double>() * unit_ms(spelling), 1e15);
    case Type::Boolean: require(value.is_boolean(), name, "true or false", value); break;
    case Type::Choice: {
      const Words choices = words_of(option.choices);
      const std::string given = value.is_string() ? letters_of(value.get<std::string>()) : "";
      const auto found = std::ranges::find(choices, given, letters_of);
      require(found != choices.end(), name, "one of " + join(choices), value);
      return *found;
    }
    case Type::Key:
      if (value.is_number_integer()) return value.dump();
      require(value.is_string(), name, "a string or an integer", value);
      break;
    case Type::Text: require(is_text(value), name, "a string", value); break;
    case Type::Texts: return checked_texts(name, value);
    case Type::Languages:
      return value.is_boolean() ? value
                                : checked_texts(name, value, "true, false or a list of languages");
    case Type::Runtimes: {
      require(value.is_object(), name, "an object with an entry for each language", value);
      json runtimes = json::object();
      for (const auto& [language, runtime] : value.items()) {
        runtimes[language] = checked_runtime((name + '.').append(language), runtime);
      }
      return runtimes;
    }
    case Type::Variables: require_variables(name, value); break;
    case Type::Any: break;
  }
  return value;
}

json parse(std::string_view text) {
  if (text.size() > kMaxText) throw Error(TP_INVALID, "options must be smaller than 64 MiB");
  try {
    // This way round, depth and the size of integers are checked as for any other value.
    json object = json::from_msgpack(json_to_msgpack(text, "options"));
    if (object.is_null()) return json::object();
    require(object.is_object(), "options", "a JSON object", object);
    return object;
  } catch (const Error& error) {
    throw Error(TP_INVALID, error.what());
  }
}

}  // namespace

Reader::Reader(std::string_view text, Scope scope) {
  if (text.empty()) return;
  json given = parse(text);
  spelling_ = take_spelling(given);
  for (const auto& [key, value] : given.items()) {
    const auto is_key = [&, &key = key](const Option& option) {
      return spelled_name(option, spelling_) == key;
    };
    const auto option = std::ranges::find_if(kOptions, is_key);
    if (option == kOptions.end()) {
      Words known;
      for (const Option& other : kOptions) {
        if (other.scope & scope) known.push_back(spelled_name(other, spelling_));
      }
      refuse_unknown("option", key, known);
    }
    if (!(option->scope & scope)) {
      throw Error(TP_INVALID, key + " is an option of a " +
                                  (option->scope & kTask ? "task" : "pool") +
                                  ", and cannot be given here");
    }
    if (value.is_null() && (option->type == Type::Text || option->type == Type::Key)) continue;
    values_[std::string(option->name)] = checked(*option, value, spelling_);
  }
}

std::string Reader::spelled(std::string_view name) const {
  return spelled_name(option_named(name), spelling_);
}

int64_t Reader::limit(const char* name, int64_t otherwise) const {
  return has(name) && values_[name].is_null() ? sched::kUnlimited : get(name, otherwise);
}

std::optional<Nanos> Reader::duration(const char* name) const {
  if (!has(name)) return std::nullopt;
  return values_[name].is_null() ? kNever : from_ms(values_[name].get<double>());
}

std::optional<size_t> Reader::choice(const char* name) const {
  if (!has(name)) return std::nullopt;
  const Words choices = words_of(option_named(name).choices);
  return std::ranges::find(choices, values_[name].get<std::string>()) - choices.begin();
}

std::string Reader::only(Scope scope) const {
  json subset = json::object();
  for (const auto& [name, value] : values_.items()) {
    const Option& option = option_named(name);
    if (option.scope & scope) subset[spelled_name(option, Spelling::C)] = value;
  }
  return subset.dump();
}

std::string describe_table() {
  constexpr std::array kTypeNames = {"integer", "limit", "duration",  "boolean", "choice", "text",
                                     "text",    "texts", "languages", "json",    "json",   "json"};
  json table = json::array();
  for (const Option& option : kOptions) {
    const std::string choices = join(words_of(option.choices));
    const char* pool_scope = option.scope & kServer ? "server" : "client";
    table.push_back({
        {"name", option.name},
        {"scope", option.scope & kTask ? "task" : pool_scope},
        {"type", kTypeNames.at(static_cast<size_t>(option.type))},
        {"help", std::string(option.help) + (choices.empty() ? "" : ": " + choices)},
    });
  }
  return table.dump();
}

}  // namespace polypool::options
