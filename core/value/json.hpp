// JSON text to and from MessagePack. What cannot convert exactly throws TP_BAD_VALUE, with its
// path from `root`.
#pragma once

#include <msgpack/object_fwd_decl.hpp>
#include <string>
#include <string_view>

namespace polypool {

std::string json_to_msgpack(std::string_view json, std::string_view root);
std::string msgpack_to_json(std::string_view data, std::string_view root);

// A map as a JSON object, without the entries that JSON cannot hold.
std::string fields_to_json(const msgpack::object& map);

// For messages that quote a path or a program's output: bad bytes become U+FFFD.
std::string valid_utf8(std::string_view text);

}  // namespace polypool
