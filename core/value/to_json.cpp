#include <array>
#include <chrono>
#include <cmath>
#include <ctime>
#include <nlohmann/json.hpp>

#include "value/json.hpp"
#include "value/walk.hpp"

namespace polypool {
namespace {

using nlohmann::json;
namespace type = msgpack::type;

struct Unfit {
  std::string what;
  std::string path{};
};

std::string rfc3339(const msgpack::object& extension) {
  timespec time{};
  try {
    time = extension.as<timespec>();
  } catch (const msgpack::type_error&) {
    throw Unfit{"a malformed timestamp"};
  }
  using namespace std::chrono;
  const sys_seconds moment{seconds(time.tv_sec)};
  if (moment < sys_days(year(0) / 1 / 1) || moment >= sys_days(year(10000) / 1 / 1))
    throw Unfit{"a timestamp outside the years 0 to 9999"};
  const sys_days day = floor<days>(moment);
  const year_month_day date(day);
  const hh_mm_ss clock(duration<int>(moment - day));
  std::array<char, 96> text{};
  std::snprintf(text.data(), text.size(), "%04d-%02u-%02uT%02d:%02d:%02d.%09ld", int(date.year()),
                unsigned(date.month()), unsigned(date.day()), int(clock.hours().count()),
                int(clock.minutes().count()), int(clock.seconds().count()), time.tv_nsec);
  std::string result = text.data();
  while (result.ends_with("000")) result.resize(result.size() - 3);
  if (result.ends_with('.')) result.pop_back();
  return result + "Z";
}

std::string quote(const msgpack::object& text) {
  try {
    return json(text.as<std::string_view>()).dump();
  } catch (const json::type_error&) {
    throw Unfit{"text that is not UTF-8"};
  }
}

std::string extension_as_json(const msgpack::object& extension) {
  switch (const int8_t code = extension.via.ext.type()) {
    case -1: return '"' + rfc3339(extension) + '"';
    case kTypedArrayExtension: throw Unfit{"a typed array"};
    case kShareExtension: throw Unfit{"a shared value"};
    default: throw Unfit{"the unknown MessagePack extension " + std::to_string(code)};
  }
}

// Of a container, only the opening bracket.
void write_part(const msgpack::object& value, std::string& out) {
  switch (value.type) {
    case type::NIL: out += "null"; break;
    case type::BOOLEAN: out += value.via.boolean ? "true" : "false"; break;
    case type::POSITIVE_INTEGER: out += std::to_string(value.via.u64); break;
    case type::NEGATIVE_INTEGER: out += std::to_string(value.via.i64); break;
    case type::FLOAT32:
    case type::FLOAT64:
      if (!std::isfinite(value.via.f64)) throw Unfit{"NaN or an infinity"};
      out += json(value.via.f64).dump();
      break;
    case type::STR: out += quote(value); break;
    case type::BIN: throw Unfit{"bytes"};
    case type::EXT: out += extension_as_json(value); break;
    case type::ARRAY: out += '['; break;
    case type::MAP: out += '{'; break;
  }
}

void write_key(const msgpack::object& key, std::string& out) {
  if (key.type != type::STR) throw Unfit{"a key that is not text"};
  out += quote(key) + ':';
}

void write(const msgpack::object& value, std::string& out) {
  Walk walk(value);
  const auto close = [&](const msgpack::object& container) {
    out += container.type == type::MAP ? '}' : ']';
  };
  try {
    do {
      if (walk.follows_an_item()) out += ',';
      walk.is_at_key() ? write_key(walk.part(), out) : write_part(walk.part(), out);
    } while (walk.advance(close));
  } catch (Unfit& unfit) {
    unfit.path = walk.path();
    throw;
  }
}

}  // namespace

std::string msgpack_to_json(std::string_view data, std::string_view root) {
  std::string out;
  try {
    write(*unpack_value(data), out);
  } catch (const Unfit& unfit) {
    throw Error(TP_BAD_VALUE, std::string(root) + unfit.path + ": JSON cannot hold " + unfit.what);
  }
  return out;
}

std::string fields_to_json(const msgpack::object& map) {
  std::string out = "{";
  for (const auto& entry : entries(map)) {
    const size_t before = out.size();
    try {
      if (before > 1) out += ',';
      write_key(entry.key, out);
      write(entry.val, out);
    } catch (const Unfit&) {
      out.resize(before);
    }
  }
  return out + '}';
}

std::string valid_utf8(std::string_view text) {
  return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace polypool
