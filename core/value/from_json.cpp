#include <boost/endian/conversion.hpp>
#include <nlohmann/json.hpp>
#include <vector>

#include "value/json.hpp"
#include "value/msgpack.hpp"

namespace polypool {
namespace {

using nlohmann::json;

// Writes MessagePack as the parser goes, so no tree is built and key order is kept.
class Transcoder final : public json::json_sax_t {
 public:
  explicit Transcoder(std::string_view root) : root_(root) {}
  std::string take() { return std::move(out_.bytes); }

  bool null() override { return add(msgpack::type::nil_t()); }
  bool boolean(bool value) override { return add(value); }
  bool number_unsigned(uint64_t value) override { return add(value); }
  bool string(std::string& value) override { return add(value); }
  bool binary(binary_t& /*unused*/) override { return false; }

  bool number_integer(int64_t value) override {
    if (value == 0) return number_float(-0.0, "-0.0");  // only "-0" parses as a signed zero
    return add(value);
  }

  bool number_float(double value, const std::string& text) override {
    if (text.find_first_not_of("-0123456789") == std::string::npos) {
      refuse("the integer " + text.substr(0, 40) + " does not fit in 64 bits");
    }
    pack_real(out_, value);
    return counted();
  }

  bool start_object(size_t /*unused*/) override { return open('\xdf'); }
  bool start_array(size_t /*unused*/) override { return open('\xdd'); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    packer_.pack(name);
    open_.back().key = name;
    return true;
  }

  bool parse_error(size_t /*unused*/, const std::string& /*unused*/,
                   const json::exception& error) override {
    const std::string_view what = error.what();
    throw Error(TP_BAD_VALUE, std::string(root_) + " is not valid JSON: " +
                                  valid_utf8(what.substr(what.find("] ") + 2, 300)));
  }

 private:
  struct Container {
    size_t offset;  // of its marker, which a 32-bit count follows
    uint32_t count = 0;
    std::string key{};
  };

  bool add(const auto& value) {
    packer_.pack(value);
    return counted();
  }

  bool counted() {
    if (!open_.empty()) ++open_.back().count;
    return true;
  }

  bool open(char marker) {
    if (open_.size() == TP_MAX_DEPTH) {
      throw Error(TP_BAD_VALUE, std::string(root_) + " is nested deeper than " +
                                    std::to_string(TP_MAX_DEPTH) + " levels");
    }
    open_.push_back({out_.bytes.size()});
    out_.bytes.append(5, marker);
    return true;
  }

  bool close() {
    const uint32_t count = boost::endian::native_to_big(open_.back().count);
    std::memcpy(&out_.bytes[open_.back().offset + 1], &count, sizeof count);
    open_.pop_back();
    return counted();
  }

  [[noreturn]] void refuse(const std::string& why) const {
    std::string path(root_);
    for (const Container& container : open_) {
      const bool is_map = out_.bytes[container.offset] == '\xdf';
      path += is_map ? "." + container.key : "[" + std::to_string(container.count) + "]";
    }
    throw Error(TP_BAD_VALUE, path + ": " + why);
  }

  std::string_view root_;
  StringStream out_;
  msgpack::packer<StringStream> packer_{out_};
  std::vector<Container> open_;
};

}  // namespace

std::string json_to_msgpack(std::string_view json, std::string_view root) {
  // The parser takes a zero byte for the end of its input, and would drop what follows.
  if (json.find('\0') != std::string_view::npos) {
    throw Error(TP_BAD_VALUE, std::string(root) + " is not valid JSON: it holds a zero byte");
  }
  Transcoder transcoder(root);
  nlohmann::json::sax_parse(json, &transcoder);
  return transcoder.take();
}

}  // namespace polypool
