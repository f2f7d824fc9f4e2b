// Statuses, errors and text.
#include <cstring>

#include "base/status.hpp"
#include "boundary.hpp"
#include "value/json.hpp"

using namespace polypool;
using namespace polypool::capi;

namespace {

// Made at load, for when there is no memory left to say so.
// NOLINTBEGIN(bugprone-throwing-static-initialization)
const ErrorRecord* const out_of_memory =
    new ErrorRecord{.status = TP_SYSTEM, .message = "out of memory"};
// NOLINTEND(bugprone-throwing-static-initialization)

// The one that was made at load is never changed.
ErrorRecord& to_change(tp_error* error) {
  if (record_of(error) == out_of_memory) throw std::bad_alloc();
  return *reinterpret_cast<ErrorRecord*>(&require(reinterpret_cast<char*>(error), "error"));
}

// What was lent before stays, unless the error has changed.
std::string_view encoded(const ErrorRecord& record) {
  std::string bytes = write_error_record(record, kErrorAllowance);
  if (bytes != record.encoded) record.encoded = std::move(bytes);
  return record.encoded;
}

std::string_view part_of(const ErrorRecord& record, int32_t part) {
  switch (part) {
    case TP_PART_MESSAGE: return record.message;
    case TP_PART_TYPE: return record.type;
    case TP_PART_STACK: return record.stack;
    case TP_PART_NATIVE: return record.native;
    case TP_PART_FIELDS: return record.packed_fields;
    case TP_PART_RECORD: return encoded(record);
    default: return {};
  }
}

tp_error* hand_over(const ErrorRecord* record) { return const_cast<tp_error*>(as_error(record)); }

}  // namespace

tp_status capi::report_exception(tp_error** error) noexcept {
  try {
    const Error current = current_error();
    if (error) {
      *error = hand_over(new ErrorRecord{
          .status = current.status, .message = valid_utf8(current.what()), .type = current.type});
    }
    return current.status;
  } catch (const std::exception&) {
    store(error, hand_over(out_of_memory));
    return TP_SYSTEM;
  }
}

tp_status capi::report(const Outcome& outcome, tp_error** error) {
  if (outcome.status != TP_OK && error)
    *error = hand_over(new ErrorRecord(read_error_record(outcome.status, outcome.data.bytes())));
  return outcome.status;
}

char* capi::copy_text(const std::string& text) {
  return static_cast<char*>(std::memcpy(new char[text.size() + 1], text.c_str(), text.size() + 1));
}

void tp_text_free(char* text) { delete[] text; }  // NOLINT(readability-non-const-parameter)

const char* tp_status_name(tp_status status) {
  return is_status(status) ? kStatusNames[status] : nullptr;
}

tp_status tp_error_status(const tp_error* error) {
  return error ? record_of(error)->status : TP_INVALID;
}

const char* tp_error_message(const tp_error* error) {
  return error ? record_of(error)->message.c_str() : nullptr;
}

const char* tp_error_type(const tp_error* error) {
  return error ? record_of(error)->type.c_str() : nullptr;
}

const char* tp_error_stack(const tp_error* error) {
  return error ? record_of(error)->stack.c_str() : nullptr;
}

const char* tp_error_fields(const tp_error* error) {
  return error ? record_of(error)->fields.c_str() : nullptr;
}

const tp_error* tp_error_cause(const tp_error* error) {
  return error ? as_error(record_of(error)->cause.get()) : nullptr;
}

int32_t tp_error_exit_code(const tp_error* error) {
  return error ? record_of(error)->exit_code : -1;
}

int32_t tp_error_signal(const tp_error* error) { return error ? record_of(error)->signal : 0; }

void tp_error_free(tp_error* error) {
  if (record_of(error) != out_of_memory) delete record_of(error);
}

tp_error* tp_error_create(tp_status status) {
  return or_else<tp_error*>(nullptr, [&] { return hand_over(new ErrorRecord{.status = status}); });
}

tp_error* tp_error_read(tp_status status, const void* data, uint64_t size) {
  return or_else(hand_over(out_of_memory), [&] {
    return hand_over(new ErrorRecord(read_error_record(status, data ? bytes(data, size) : "")));
  });
}

void tp_error_get(const tp_error* error, int32_t part, const void** data, uint64_t* size) {
  const auto read = [&] { return part_of(require(record_of(error), "error"), part); };
  store_bytes(data, size, or_else(std::string_view(), read));
}

void tp_error_set(tp_error* error, int32_t part, const void* data, uint64_t size) {
  guarded(nullptr, [&] {
    ErrorRecord& record = to_change(error);
    const std::string_view given = bytes(data, size);
    if (part == TP_PART_MESSAGE) record.message = valid_utf8(given);
    if (part == TP_PART_TYPE) record.type = valid_utf8(given);
    if (part == TP_PART_STACK) record.stack = valid_utf8(given);
    if (part == TP_PART_NATIVE) record.native = given;
  });
}

void tp_error_add_field(tp_error* error, const char* name, const void* data, uint64_t size) {
  guarded(nullptr, [&] { add_field(to_change(error), &require(name, "name"), bytes(data, size)); });
}

tp_error* tp_error_add_cause(tp_error* error) {
  return or_else<tp_error*>(nullptr, [&] { return hand_over(add_cause(to_change(error))); });
}

tp_status tp_value_json(const void* data, uint64_t size, const char* name, char** json,
                        tp_error** error) {
  return guarded(error, [&] {
    char*& out = output(json, "json");
    out = copy_text(msgpack_to_json(bytes(data, size), name ? name : "value"));
  });
}
