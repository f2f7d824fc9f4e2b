// A MessagePack value as a function sees it: JSON text, and the buffers that JSON cannot hold.
#pragma once

#include <polypool_native.h>

#include "codec.hpp"
#include "shares.hpp"

namespace polypool::native {

class Argument {
 public:
  // Its buffers may point into the value.
  Argument(const msgpack::object& value, Shares& shares);

  const std::string& json() const { return json_; }
  const std::vector<tp_buffer>& buffers() const { return buffers_; }

 private:
  // `home` is the shared value that this is a part of, or null.
  void write(const msgpack::object& value, const SharedValue* home);
  void write_extension(const msgpack::object& value, const SharedValue* home);
  void write_placed(std::string_view place, const SharedValue& home);
  void write_typed_array(std::string_view array);
  // `header` is a typed array's, or empty.
  void write_buffer(const tp_buffer& buffer, std::string_view header);

  Shares& shares_;
  codec::Writer plain_{INT64_MAX};
  std::string json_;
  std::vector<tp_buffer> buffers_;
  std::vector<std::vector<uint64_t>> aligned_copies_;
};

}  // namespace polypool::native
