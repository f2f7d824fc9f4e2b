// A value that is stored once, in a segment of its own, for any number of tasks.
//
// The segment explains itself: buffers, then descriptions of the value that point at them, then a
// table of those descriptions, then the table's size.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "payload/segment.hpp"

namespace polypool {

// One thread builds it. Once sealed, it is thread-safe.
class Share {
 public:
  struct Content {
    uint8_t format;
    std::string_view bytes;
  };

  // An empty one, which belongs to the pool that has this ledger.
  Share(std::shared_ptr<Ledger> owner, bool writable);
  // A sealed one, which a worker was given.
  explicit Share(std::shared_ptr<Segment> segment);

  // Null `data` adds zeros. Returns the offset.
  uint64_t add(const void* data, size_t size);
  // An empty `language` stands for all others.
  void describe(const std::string& language, uint8_t format, std::string_view bytes);
  void seal(std::string obstacle);
  // All three, for a MessagePack value.
  void store(std::string_view value);

  uint64_t id() const { return id_; }
  bool writable() const { return writable_; }
  bool belongs_to(const Ledger& ledger) const { return owner_.get() == &ledger; }
  const std::shared_ptr<Segment>& segment() const;

  // Throws unless `language` can read the value.
  void require_readable(const std::string& language) const { description_for(language); }
  Content content(const std::string& language);
  os::Mapping view(bool is_private) const;

 private:
  using Description = std::tuple<uint8_t, uint64_t, uint64_t>;  // format, offset, size

  const Description& description_for(const std::string& language) const;

  std::shared_ptr<Ledger> owner_;
  uint64_t id_;
  bool writable_ = false;
  std::map<std::string, Description> descriptions_;
  std::string obstacle_;

  os::Fd memory_;  // until it is sealed
  size_t size_ = 0;
  std::shared_ptr<Segment> segment_;

  std::mutex mutex_;  // for this, which is made on demand
  os::Mapping mapping_;
};

// The JSON that stands for a share.
std::string json_for_share(uint64_t id);

// Turns JSON into MessagePack, and adds the ids of the shares that it refers to.
std::string json_with_shares_to_msgpack(std::string_view json, std::vector<uint64_t>& ids);

}  // namespace polypool
